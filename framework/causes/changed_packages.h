#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "causes/explanation.h"
#include "causes/slower_functions.h"
#include "gate/assertion.h"
#include "store/packages/installed.h"

namespace peakgate {

// Pure. First those that either side has used, and of those, first the ones that both have.
std::vector<Difference> PackageDifferences(const Packages& before, const Packages& after);

// Pure. Whether most of the added time is spent in packages that both sides have, in two versions.
bool GainLiesInPackages(const Packages& before, const Packages& after, const TimeUse& old_use,
                        const TimeUse& new_use);

// Adds the packages that differ between the sides: as the cause, or else as a change. `uses` are
// the profiles of the old and the new side, where there are any.
void BlamePackages(const Assertion& assertion, const Side& old_side, const Comparison& comparison,
                   const std::optional<std::pair<TimeUse, TimeUse>>& uses,
                   const SourceChanges& changes, Explanation& explanation);

}  // namespace peakgate
