#pragma once

#include <chrono>
#include <cmath>

#include "base/clock.h"

namespace peakgate {

// Moves only when told to, and by 25 ns for each reading.
class FakeClock final : public Clock {
 public:
  std::chrono::nanoseconds Now() override {
    seconds_ += 25e-9;
    return std::chrono::nanoseconds(std::llround(seconds_ * 1e9));
  }
  void Advance(double seconds) { seconds_ += seconds; }
  double seconds() const { return seconds_; }

 private:
  double seconds_ = 0;
};

}  // namespace peakgate
