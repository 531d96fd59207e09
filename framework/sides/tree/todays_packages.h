#pragma once

#include <set>
#include <vector>

#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"
#include "sides/tree/todays_files.h"

// An old program with the packages that are installed in the user's folders.
namespace peakgate {

// The environments in the work tree that today's run used, if the old run has used another version
// of one of their packages.
std::set<fs::path> EnvironmentsThatDiffer(const fs::path& root, const FileUse& old_run,
                                          const FileUse& today);

// Puts links to those in the place of the tree's own, while it lives.
class TodaysPackages {
 public:
  TodaysPackages(const OldProgram& program, const std::set<fs::path>& environments);
  TodaysPackages(const TodaysPackages&) = delete;
  TodaysPackages& operator=(const TodaysPackages&) = delete;
  ~TodaysPackages();

 private:
  std::vector<std::pair<fs::path, fs::path>> moved_;  // from where, and to where
};

// After `pip install -e`, today's environment leads to today's sources. This has the old program's
// Python find those of its own tree first.
void PreferOwnSources(const OldProgram& program, const TodaysFiles& files, const FileUse& today,
                      Variables& variables);

}  // namespace peakgate
