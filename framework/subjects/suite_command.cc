#include "subjects/suite_command.h"

#include <algorithm>
#include "core/settings/values.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "sides/todays_program.h"

namespace peakgate {

Command SuiteCommand(const Suite& suite) {
  Command command{.arguments = {suite.executable}};
  command.arguments.insert(command.arguments.end(), suite.arguments.begin(), suite.arguments.end());
  // ctest runs each test by name; a shard of one test would be empty on all runners but one.
  std::erase_if(command.variables, [](const auto& entry) {
    return MatchesFilter(entry.first, "GTEST_TOTAL_SHARDS:GTEST_SHARD_*:GTEST_FILTER");
  });
  return command;
}

Command ListingCommand(const Suite& suite) {
  Command command = SuiteCommand(suite);
  command.directory = WorkingFolderOf(suite);
  for (const auto& [name, value] : DeclaredVariables(suite)) command.variables[name] = value;
  return command;
}

Captured RunForList(const Command& command) {
  Seconds patience(60);
  if (const auto budget = GetVariable("PEAKGATE_BUDGET")) {
    patience = std::max<Seconds>(ParseBudget(*budget, "PEAKGATE_BUDGET"), Seconds(5));
  }
  return RunCapturedWithin(command, patience,
                           fmt::format("{}, asked for its tests,", command.arguments.front()));
}

std::string DescribeStart(const Command& command) {
  std::string text = Join(command.arguments, "\n");
  for (const auto& [name, value] : command.variables) text += fmt::format("\n{}={}", name, value);
  return text;
}

void CheckSide(const Side& side, const Suite& today, const LoadedLibraries& loaded) {
  if (side.old_program == nullptr && !side.runs_copies) CheckTodaysLibraries(today, AllOf(loaded));
}

}  // namespace peakgate
