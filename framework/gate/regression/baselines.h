#pragma once

#include "gate/assertion.h"

namespace peakgate {

// Which commits a workload is held to. All need today's observation in the evidence.

// What is known of the baseline before anything is run.
BaselineEvidence StartAgainst(const Assertion& assertion, const Baseline& baseline,
                              BaselineEvidence::Role role);

// The same for a workload that no record has. Nothing where there is no commit to ask.
std::optional<BaselineEvidence> StartOfNewWorkload(const Assertion& assertion);

// Adds the baseline to the evidence, with any further commit that the verdict depends on.
void CompareWithBaselines(Assertion& assertion, const Baseline& baseline);

// The same from StartOfNewWorkload.
void CompareNewWorkload(Assertion& assertion);

}  // namespace peakgate
