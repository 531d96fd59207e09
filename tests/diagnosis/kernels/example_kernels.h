#pragma once

#include <fmt/format.h>

#include <string>

namespace peakgate {

// For nvcc and hipcc. Gemm<96> spills when it must leave room for four blocks, or on AMD eight
// waves.
inline std::string GemmSource(int least_blocks = 1) {
  return fmt::format("#define LEAST_BLOCKS {}\n{}", least_blocks, R"(
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
template <int kCount>
__global__ void __launch_bounds__(256, LEAST_BLOCKS) Gemm(const float* a, float* c, int n) {
  float sums[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] = a[i * 256 + threadIdx.x];
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = sums[i] * a[k] + sums[(i + 1) % kCount];
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) c[i * 256 + threadIdx.x] = sums[i];
}
template __global__ void Gemm<96>(const float*, float*, int);
template __global__ void Gemm<4>(const float*, float*, int);

#ifndef TILE
#define TILE 1000
#endif
namespace {
__global__ void __launch_bounds__(128) Stage(float* a) {
  __shared__ float tile[TILE];
  tile[threadIdx.x] = a[threadIdx.x];
  __syncthreads();
  a[0] = tile[static_cast<int>(a[1])];
}
}
void* KeepStage() { return reinterpret_cast<void*>(Stage); }

#ifndef TABLE
#define TABLE 8
#endif
extern "C" __global__ void LookUp(float* a, int n) {
  float table[TABLE];
  for (int i = 0; i < n; ++i) table[static_cast<int>(a[i])] = i;
  a[0] = table[n];
}
)");
}

}  // namespace peakgate
