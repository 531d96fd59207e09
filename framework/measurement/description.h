#pragma once

#include <optional>

#include "peakgate/workload.h"

namespace peakgate {

using internal::Description;

// Throws Error, naming the option, for a value that cannot be meant.
void CheckDescription(const Description& description);

// The chosen percentile as a share: 0.99 for both 99 and 0.99.
std::optional<double> PercentileOf(const Description& description);

}  // namespace peakgate
