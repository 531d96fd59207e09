#pragma once

#include "gpu/block-inl.h"

// Copy and triad. A block takes one short piece and ends, so the hardware balances the load and
// the blocks in flight cover one window of memory.
namespace peakgate::kernels::gpu {

// Loads in flight for each thread and array. Two of 16 bytes cover the latency of HBM3.
constexpr unsigned kStreamLoads = 2;

template <unsigned kWidth>
constexpr std::size_t kStreamPiece = std::size_t{kThreads} * kStreamLoads* kWidth;

// Without kTriad, `scalar` and `b` are not used.
template <bool kTriad, unsigned kWidth>
__global__ void __launch_bounds__(kThreads)
    StreamKernel(std::size_t n, double scalar, const double* __restrict__ a,
                 const double* __restrict__ b, double* __restrict__ out) {
  const std::size_t first = blockIdx.x * kStreamPiece<kWidth>;
  if (n - first < kStreamPiece<kWidth>) {
    for (std::size_t i = first + threadIdx.x; i < n; i += kThreads) {
      out[i] = kTriad ? a[i] + scalar * b[i] : a[i];
    }
    return;
  }
  const std::size_t at = first + threadIdx.x * kWidth;
  constexpr unsigned kStep = kThreads * kWidth;
  Pack<double, kWidth> x[kStreamLoads];
#pragma unroll
  for (unsigned i = 0; i < kStreamLoads; ++i) {
    x[i] = LoadPack<kWidth>(a + at + i * kStep);
    if constexpr (kTriad) {
      const auto y = LoadPack<kWidth>(b + at + i * kStep);
#pragma unroll
      for (unsigned j = 0; j < kWidth; ++j) x[i].value[j] += scalar * y.value[j];
    }
  }
#pragma unroll
  for (unsigned i = 0; i < kStreamLoads; ++i) StorePack(x[i], out + at + i * kStep);
}

template <bool kTriad>
void LaunchStream(std::size_t n, double scalar, const double* a, const double* b, double* out,
                  StreamHandle stream) {
  if (StartOnWidestPack(a, b, out)) {
    Launch(StreamKernel<kTriad, 2>, PartsOf(n, kStreamPiece<2>), stream, n, scalar, a, b, out);
  } else {
    Launch(StreamKernel<kTriad, 1>, PartsOf(n, kStreamPiece<1>), stream, n, scalar, a, b, out);
  }
}

}  // namespace peakgate::kernels::gpu
