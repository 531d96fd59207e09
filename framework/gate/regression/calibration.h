#pragma once

#include <optional>

#include "gate/assertion.h"

// What a machine can resolve, from how a workload differs from itself there.
namespace peakgate {

struct Noise {
  double deviation = 0;  // of the pairs' log ratios
  Seconds pair_time{};
};

// Both hold 95 times in 100.
struct Resolution {
  std::optional<Seconds> pass_time;  // of unchanged code; nothing where the budget ends first
  std::optional<double> slowdown;    // a round figure that is caught within the budget
  Seconds catch_time{};
  std::optional<double> least_tolerance;  // a round figure that passes in a third of the budget
};

Resolution ResolutionOf(const Noise& noise, double tolerance, Seconds budget, int assertions);

// Under `peakgate calibrate`. It leaves a result with these figures in the request's folder.
void Calibrate(Assertion& assertion, std::optional<double> declared);

}  // namespace peakgate
