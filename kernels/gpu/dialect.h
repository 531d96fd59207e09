#pragma once

// All that differs between CUDA and HIP in device code. Any other compiler must bring these
// definitions itself, before it includes a kernel.

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#include "gpu/kernels.h"

#if defined(__HIP__) || defined(__CUDACC__)
namespace peakgate::kernels::gpu {

// Throws when the last launch of this thread failed. runtime.cc has it.
void CheckLaunch();

// The value of the thread whose index differs in the bits of `mask`, which is below 32. A wave of
// 64 then acts as two of 32, so no kernel depends on the wave's size.
template <typename T>
__device__ T SwapWithLane(T value, int mask) {
#if defined(__HIP__)
  return __shfl_xor(value, mask, 32);
#else
  return __shfl_xor_sync(0xffffffffU, value, mask);
#endif
}

template <typename... Parameters, typename... Arguments>
void LaunchGrid(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                StreamHandle stream, Arguments... arguments) {
#if defined(__HIP__)
  const auto queue = static_cast<hipStream_t>(stream);
#else
  const auto queue = static_cast<cudaStream_t>(stream);
#endif
  // clang-format off
  kernel<<<blocks, threads, 0, queue>>>(arguments...);
  // clang-format on
  CheckLaunch();
}

}  // namespace peakgate::kernels::gpu
#endif
