#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/system/files.h"
#include "core/system/process.h"
#include "sides/tree/old_program.h"

namespace peakgate {

// The command's trimmed output. Throws Error, with all that it printed, when it fails.
std::string OutputOf(const Command& command);

// What the old program prints when today's runs in its build folder.
std::string OldOutput(const OldProgram& program, const Suite& today,
                      Libraries libraries = Libraries::kRecorded,
                      const std::vector<fs::path>& todays_libraries = {});

// Changes one byte in the middle, in place, so that every hard link sees it.
void DamageFile(const fs::path& file);

// Zero for a missing folder.
std::size_t CountChildren(const fs::path& folder);

// Runs the function in a forked process, which exits with 0, or with 1 after an exception.
pid_t StartForked(const std::function<void()>& function);
// The raw status of waitpid.
int WaitForForked(pid_t pid);

}  // namespace peakgate
