#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/settings/suite.h"
#include "subjects/subject.h"

// What is counted of a command, besides its time and its memory.
namespace peakgate {

struct CommandCount {
  double amount = 0;
  std::string why_not;         // a clause, where it could not be counted
  std::optional<Trace> trace;  // where it was counted by function
};

using RunOfCommand = std::function<void(Command)>;

// In all its processes, outside the kernel. Nothing where the CPU's counter cannot be trusted.
std::optional<CommandCount> CountInstructionsOnCpu(const Command& command, const RunOfCommand& run);
CommandCount CountInstructionsUnderValgrind(Command command, const RunOfCommand& run);

// What the loader maps of the project's own programs and libraries among these files.
CommandCount SizeOfPrograms(const std::set<fs::path>& files, const Suite& suite);

}  // namespace peakgate
