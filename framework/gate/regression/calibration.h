#pragma once

#include <optional>

#include "gate/assertion.h"

// What a machine can resolve, from how a workload differs from itself there.
namespace peakgate {

struct Noise {
  double deviation = 0;  // of the pairs' log ratios
  Seconds pair_time{};
};

Resolution ResolutionOf(const Noise& noise, double tolerance, Seconds budget, int assertions);

// Under `peakgate calibrate`.
void Calibrate(Assertion& assertion);

}  // namespace peakgate
