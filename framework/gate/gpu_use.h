#pragma once

#include <vector>
#include "gate/assertion.h"

namespace peakgate {

// Gives the assertion its devices, their facts and their fingerprint, and starts to watch them.
// Throws GpuUnavailable.
void BeginGpuUse(Assertion& assertion, const std::vector<Gpu>& gpus);

// Completes the facts.
void EndGpuUse(Assertion& assertion);

}  // namespace peakgate
