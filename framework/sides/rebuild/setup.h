#pragma once

#include <memory>
#include <set>
#include <string>

#include "sides/rebuild/build_step.h"
#include "sides/rebuild/rebuild.h"

// The "setup" of peakgate.json, which gives a commit's tree the dependencies of that commit.
namespace peakgate {

// Runs the commit's own command in its exported tree, or today's where it has none. Where another
// entry has made package environments with the same command and from the same files, the tree gets
// links to those, and that entry is returned. Throws Error.
fs::path SetUpTree(const RebuildRequest& request, const Checkout& today, const Checkout& old,
                   const fs::path& entry, BuildSteps& steps);

// What that command read of the commit, and what it left in the tree, from the tree's root.
struct SetupUse {
  std::set<fs::path> read;
  std::set<fs::path> made;  // of an environment, only its folder
};
SetupUse SetupUseOf(const fs::path& entry);

// `ceiling` is as for ListedCommand, and `scratch` takes its temporary files.
Command SetupCommand(const std::string& line, const fs::path& project, const fs::path& ceiling,
                     const fs::path& scratch);
std::string WhySetupWasStopped(const fs::path& refused);

// Before the entry's tree is removed.
void ForgetSetup(const fs::path& entry);

// Keeps pruning away from the entry that SetUpTree returned. Null for the empty path.
std::shared_ptr<FileLock> UseLender(const fs::path& lender, const std::string& run_id);

}  // namespace peakgate
