#pragma once

#include "gpu/block-inl.h"

namespace peakgate::kernels::gpu {

constexpr unsigned kTransposeTile = 64;

// A tile goes through shared memory, so that both reads and writes run along rows.
static __global__ void __launch_bounds__(kThreads)
    TransposeKernel(std::size_t rows, std::size_t columns, const float* __restrict__ a,
                    float* __restrict__ out) {
  // The extra column spreads a column of the tile over all banks.
  __shared__ float tile[kTransposeTile][kTransposeTile + 1];
  const auto tiles_across = static_cast<unsigned>(PartsOf(columns, kTransposeTile));
  const std::size_t top = std::size_t{blockIdx.x / tiles_across} * kTransposeTile;
  const std::size_t left = std::size_t{blockIdx.x % tiles_across} * kTransposeTile;
  constexpr unsigned kRowsAtOnce = kThreads / kTransposeTile;
  constexpr unsigned kTurns = kTransposeTile / kRowsAtOnce;
  const unsigned x = threadIdx.x % kTransposeTile;
  const unsigned first_y = threadIdx.x / kTransposeTile;

  // Through registers, so that all loads are in flight before the first is waited for.
  float held[kTurns];
#pragma unroll
  for (unsigned turn = 0; turn < kTurns; ++turn) {
    const std::size_t row = top + first_y + turn * kRowsAtOnce;
    held[turn] = row < rows && left + x < columns ? a[row * columns + left + x] : 0.0f;
  }
#pragma unroll
  for (unsigned turn = 0; turn < kTurns; ++turn) tile[first_y + turn * kRowsAtOnce][x] = held[turn];
  __syncthreads();
#pragma unroll
  for (unsigned turn = 0; turn < kTurns; ++turn) {
    const unsigned y = first_y + turn * kRowsAtOnce;
    if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
  }
}

}  // namespace peakgate::kernels::gpu
