#pragma once

#include "causes/explanation.h"
#include "gate/assertion.h"
#include "gate/decide.h"

namespace peakgate {

// For a failure against an old side, which is brought back for it: splits the slowdown between the
// environment and the code, and finds the causes of each. It throws nothing.
void ExplainSlowdown(const Assertion& assertion, const Judgement& judgement,
                     Explanation& explanation);

// The same for two sides that the user has named.
void ExplainSlowdown(const Assertion& assertion, const Side& old_side, const Comparison& comparison,
                     Explanation& explanation);

}  // namespace peakgate
