#pragma once

#include "causes/explanation.h"
#include "causes/side_profile.h"

namespace peakgate {

// Looks at the hot loop of today's workload, which the profile must have a trace of, and tries
// what might speed it up. Leaves the facts in the explanation.
Findings ExplainGap(const Assertion& assertion, const SideProfile& profile, const Budget& budget,
                    Symbols& symbols, Explanation& explanation);

}  // namespace peakgate
