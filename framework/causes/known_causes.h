#pragma once

#include <string>

#include "causes/explanation.h"
#include "gate/assertion.h"

// One change often fails many tests. The first failure of a run finds the cause, and the others
// only check that it accounts for theirs too.
namespace peakgate {

// Whether a cause that is known already explains this slowdown against `commit`. If so, it is
// added.
bool AddKnownCause(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                   const Comparison& comparison, const std::string& commit);

// After a search of its own, for the failures that follow.
void ShareCause(const Assertion& assertion, Explanation& explanation, const std::string& commit);

}  // namespace peakgate
