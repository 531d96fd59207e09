#pragma once

#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"
#include "sides/tree/todays_files.h"

// The "setup" of peakgate.json in the user's own work tree, whose environment is theirs to keep.
namespace peakgate {

// Runs it only in a fresh clone, or where it failed the last time. It is stopped before it changes
// a package outside the project. Throws Error.
void SetUpFreshClone(const std::vector<Suite>& suites, const Repository* repository);

// Throws StaleEnvironment if a file that the old program's setup read has changed since its commit,
// and after today's setup last wrote anything.
void RequireSetUpSinceChange(const OldProgram& program, const TodaysFiles& files,
                             const FileUse& today);

}  // namespace peakgate
