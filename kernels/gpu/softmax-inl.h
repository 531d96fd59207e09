#pragma once

#include <cmath>

#include "gpu/block-inl.h"

namespace peakgate::kernels::gpu {

// Numbers of a row that each thread keeps in registers.
constexpr unsigned kSoftmaxHeld = 16;

// A team of threads takes a row. What fits their registers is read once; the rest of a longer row
// is read again for each of the three passes. `columns` is a multiple of kWidth.
template <unsigned kTeam, unsigned kWidth>
__global__ void __launch_bounds__(kThreads)
    SoftmaxKernel(std::size_t rows, std::size_t columns, const float* __restrict__ a,
                  float* __restrict__ out) {
  const std::size_t row = std::size_t{blockIdx.x} * (kThreads / kTeam) + threadIdx.x / kTeam;
  if (row >= rows) return;
  a += row * columns;
  out += row * columns;
  constexpr unsigned kPacks = kSoftmaxHeld / kWidth;
  const unsigned member = threadIdx.x % kTeam;
  const std::size_t rest = kTeam * kSoftmaxHeld + member;

  Pack<float, kWidth> held[kPacks];
#pragma unroll
  for (unsigned i = 0; i < kPacks; ++i) {
    const unsigned at = (i * kTeam + member) * kWidth;
#pragma unroll
    for (float& value : held[i].value) value = -INFINITY;
    if (at < columns) held[i] = LoadPack<kWidth>(a + at);
  }
  float highest = -INFINITY;
#pragma unroll
  for (const auto& pack : held) {
#pragma unroll
    for (const float value : pack.value) highest = Higher{}(highest, value);
  }
  for (std::size_t i = rest; i < columns; i += kTeam) highest = Higher{}(highest, a[i]);
  highest = FoldTeam<kTeam>(highest, Higher{});

  float sum = 0;
#pragma unroll
  for (auto& pack : held) {
#pragma unroll
    for (float& value : pack.value) {
      value = expf(value - highest);
      sum += value;
    }
  }
  for (std::size_t i = rest; i < columns; i += kTeam) sum += expf(a[i] - highest);
  const float scale = 1 / FoldTeam<kTeam>(sum, Plus{});

#pragma unroll
  for (unsigned i = 0; i < kPacks; ++i) {
    const unsigned at = (i * kTeam + member) * kWidth;
#pragma unroll
    for (float& value : held[i].value) value *= scale;
    if (at < columns) StorePack(held[i], out + at);
  }
  for (std::size_t i = rest; i < columns; i += kTeam) out[i] = expf(a[i] - highest) * scale;
}

template <unsigned kTeam>
void LaunchSoftmax(std::size_t rows, std::size_t columns, const float* a, float* out,
                   StreamHandle stream) {
  const bool wide = columns % 4 == 0 && StartOnWidestPack(a, out);
  Launch(wide ? SoftmaxKernel<kTeam, 4> : SoftmaxKernel<kTeam, 1>, PartsOf(rows, kThreads / kTeam),
         stream, rows, columns, a, out);
}

}  // namespace peakgate::kernels::gpu
