#pragma once

#include "gpu/block-inl.h"

namespace peakgate::kernels::gpu {

constexpr unsigned kSumLoads = 4;

template <unsigned kWidth>
constexpr std::size_t kSumPiece = std::size_t{kThreads} * kSumLoads* kWidth;

// The blocks take pieces in turn, and each writes one sum.
template <unsigned kWidth>
__global__ void __launch_bounds__(kThreads)
    SumKernel(std::size_t n, const double* __restrict__ a, double* __restrict__ sums) {
  double sum = 0;
  std::size_t first = blockIdx.x * kSumPiece<kWidth>;
  for (; first + kSumPiece<kWidth> <= n; first += gridDim.x * kSumPiece<kWidth>) {
    Pack<double, kWidth> x[kSumLoads];
#pragma unroll
    for (unsigned i = 0; i < kSumLoads; ++i) {
      x[i] = LoadPack<kWidth>(a + first + (i * kThreads + threadIdx.x) * kWidth);
    }
#pragma unroll
    for (const auto& pack : x) {
#pragma unroll
      for (const double value : pack.value) sum += value;
    }
  }
  for (std::size_t i = first + threadIdx.x; i < n; i += kThreads) sum += a[i];
  sum = FoldTeam<kThreads>(sum, Plus{});
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// Writes one sum for each block, and returns their number: at least one, at most `most_blocks`.
inline std::size_t LaunchSum(std::size_t n, const double* a, std::size_t most_blocks, double* sums,
                             StreamHandle stream) {
  // Folding a block is dear where fp64 is slow, so each gets several pieces.
  const std::size_t wanted = n / (4 * kSumPiece<2>)+1;
  const std::size_t blocks = wanted < most_blocks ? wanted : most_blocks;
  Launch(StartOnWidestPack(a) ? SumKernel<2> : SumKernel<1>, blocks, stream, n, a, sums);
  return blocks;
}

}  // namespace peakgate::kernels::gpu
