#pragma once

#include <string>
#include <vector>

#include "diagnosis/finding.h"
#include "diagnosis/profiling/gains.h"

namespace peakgate {

// For the fix, which shows the change.
struct SourceChanges {
  std::string commit;
  fs::path root;                   // of the repository
  std::vector<std::string> files;  // changed since the commit, from the root
};

// From the root, if it lies below that.
std::string SourceName(const fs::path& file, const fs::path& root);

// slower-function for each function that gained time, and code-moved where it only moved.
Findings FindSlowerFunctions(const std::vector<Gain>& gains, const TimeUse& old_side,
                             const TimeUse& new_side, const SourceChanges& changes);

}  // namespace peakgate
