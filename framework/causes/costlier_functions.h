#pragma once

#include "causes/slower_functions.h"
#include "gate/assertion.h"

// Where a count comes from: the call sites of allocations, and the functions that run instructions.
namespace peakgate {

// Those that count for more than on the old side or, without one, for the most.
Findings FindCostlierFunctions(const Assertion& assertion, const Side* old_side,
                               const SourceChanges& changes);

}  // namespace peakgate
