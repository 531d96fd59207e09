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

// Takes the seconds that other layouts have won back off the functions that only moved.
void DiscountMoves(double seconds, std::vector<Gain>& gains);

// The gains are of a profile that was stretched by `factor`, to undo a lucky move. That luck was
// not of the functions that stayed in place.
void KeepLuckToMoves(double factor, std::vector<Gain>& gains);

// slower-function for each function that gained time. Where a move `may_be_of_layout`, also
// code-moved.
Findings FindSlowerFunctions(const std::vector<Gain>& gains, const TimeUse& old_side,
                             const TimeUse& new_side, bool may_be_of_layout,
                             const SourceChanges& changes);

}  // namespace peakgate
