#pragma once

#include <optional>

#include "gate/assertion.h"

namespace peakgate {

// Gathers the evidence on the assertion's subject or, under `peakgate record`, measures it.
// `declared` is the workload's own tolerance.
void GatherRegression(Assertion& assertion, std::optional<double> declared);

// Whether that would start further processes, and so needs no call in the test process.
bool WouldReplay(Assertion& assertion);

}  // namespace peakgate
