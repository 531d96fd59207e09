#pragma once

#include <optional>
#include "diagnosis/finding.h"
#include "gate/assertion.h"

namespace peakgate {

// The project's kernels that differ between the sides, in the code that the assertion's GPU runs.
// Nothing where neither side has a kernel of its own.
std::optional<Findings> FindChangedKernels(const Assertion& assertion, const Side& old_side,
                                           const Comparison& comparison);

}  // namespace peakgate
