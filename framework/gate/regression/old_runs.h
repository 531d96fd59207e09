#pragma once

#include <optional>

#include "gate/compare.h"

namespace peakgate {

// Sets today's side against the old sides of one baseline, and adds to what is known of that.

// The commit as it was. Throws where that cannot be run, though it was built.
void RunAsItWas(Assertion& assertion, BaselineEvidence& against,
                std::optional<double> watched_ratio = std::nullopt);

// Afterwards: the commit's code with today's test, inputs and settings, as far as those differ.
void RunWithTodays(Assertion& assertion, BaselineEvidence& against,
                   std::optional<double> watched_ratio = std::nullopt);

// To bring one of those sides back.
ReplayedSide::Request RequestFor(const Assertion& assertion, const BaselineEvidence& against,
                                 const OldRun& run);

}  // namespace peakgate
