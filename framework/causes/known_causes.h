#pragma once

#include <string>

#include "causes/explanation.h"
#include "core/results/result.h"
#include "gate/assertion.h"
#include "gate/decide.h"

// One change often fails many tests. The first failure of a run finds the cause, and the others
// only check that it accounts for theirs too.
namespace peakgate {

// Whether a cause that is known already explains this slowdown against `commit`. If so, it is
// added.
bool AddKnownCause(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                   const Comparison& comparison, const std::string& commit);

// The finding of a search of its own that may explain the failures that follow. Null without one.
const Finding* CauseToShare(const Judgement& judgement, const Explanation& explanation);

// Keeps that one for them, as its report words it. It throws nothing.
void ShareCause(const Assertion& assertion, const Judgement& judgement,
                const ResultFinding& finding, Explanation& explanation);

}  // namespace peakgate
