#pragma once

#include <vector>

#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"
#include "sides/tree/todays_files.h"

namespace peakgate {

// Holds what an old program was seen to use against the user's folders.

// Throws NotAllOld if the run used a tracked or built file that the guard keeps, and that is not
// the same in its own tree, or talked to a server that is made of one. Returns whether it used any
// of today's files.
bool RequireAllOld(const OldProgram& program, const TodaysFiles& files, const Guard& guard,
                   const FileUse& run);

// Of the files that the run read or started in its tree, those that differ today, by today's path.
std::vector<fs::path> OldFilesThatDiffer(const OldProgram& program, const FileUse& run);

// Throws NotAllOld if the run used an installed or lent file that is a copy of a tracked file that
// has changed, or was compiled from one.
void RequireNoCopyOfTodays(const OldProgram& program, const TodaysFiles& files, const FileUse& run);

// Today's side does not run what the work tree says, so it can be neither judged nor recorded.
class StaleEnvironment : public Error {
 public:
  using Error::Error;
};

// The folder from which Python would import the file.
fs::path PackageRootOf(const fs::path& file);

// Throws StaleEnvironment if today's run used an installed module that is an earlier version of a
// tracked one that has changed, since that change would not be measured.
void RequireNoStaleInstall(const OldProgram& program, const TodaysFiles& files,
                           const FileUse& today);

// Whether an untracked file of today's is new since the old program, and so is no input for it.
bool IsNewWork(const OldProgram& program, const TodaysFiles& files, const fs::path& path);

}  // namespace peakgate
