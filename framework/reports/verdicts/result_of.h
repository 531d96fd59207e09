#pragma once

#include "causes/explanation.h"
#include "core/results/result.h"
#include "gate/assertion.h"
#include "gate/decide.h"

namespace peakgate {

// Puts a judged assertion into words and figures, from which every report is made.
Result ResultOf(const Assertion& assertion, const Judgement& judgement,
                const Explanation& explanation = {});

// For a test or a workload that ended without an assertion's evidence.
Result ResultOfInterruption(const Project& project, AssertionName name, Interruption interruption);

// What kept an old side from being built or run, as a clause.
std::string DescribeObstacle(const OldSide& side, const Suite& suite);

}  // namespace peakgate
