#pragma once

#include <memory>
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

// Before the entry's tree is removed.
void ForgetSetup(const fs::path& entry);

// Keeps pruning away from the entry that SetUpTree returned. Null for the empty path.
std::shared_ptr<FileLock> UseLender(const fs::path& lender, const std::string& run_id);

}  // namespace peakgate
