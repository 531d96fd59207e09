#pragma once

#include <peakgate/peakgate.h>

#include <chrono>
#include <cstddef>
#include <random>
#include <vector>

// For kernels that one known thing limits. A test's suite is named after the finding that must come
// first, and those of AtRoof must get none.

// Eight floats.
using Floats = float __attribute__((vector_size(32)));

// It fails, so that a plain run also shows the findings.
inline void Examine(const peakgate::Workload& workload) {
  EXPECT_TIME_BELOW(workload, std::chrono::nanoseconds(1));
}

// From 0 up to `bound`.
template <typename T>
std::vector<T> RandomBelow(std::size_t count, unsigned bound) {
  std::mt19937 random(1);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % bound);
  return values;
}
