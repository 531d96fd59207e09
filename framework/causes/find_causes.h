#pragma once

#include "causes/explanation.h"
#include "gate/assertion.h"
#include "gate/decide.h"

namespace peakgate {

// Notes the machine's counters, before the assertion measures.
void NoteSurroundings(const Assertion& assertion, Explanation& explanation);

// Adds what today's side and the machine show of a verdict that is not a pass. It throws nothing.
void ExplainVerdict(const Assertion& assertion, const Judgement& judgement,
                    Explanation& explanation);

}  // namespace peakgate
