#pragma once

#include <cstddef>

namespace peakgate::kernels {

enum class StreamKind { kCopy, kScale, kAdd, kTriad };

// What the four STREAM kernels read. Copy and scale have no `b`.
struct StreamInput {
  std::size_t size = 0;
  double scalar = 0;
  const double* a = nullptr;
  const double* b = nullptr;
};

}  // namespace peakgate::kernels
