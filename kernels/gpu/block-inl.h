#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "gpu/dialect.h"

// What all kernels share: one size of block, wide loads, and folding values across threads.
namespace peakgate::kernels::gpu {

constexpr unsigned kThreads = 256;
constexpr unsigned kLanes = 32;

// Neighbours that one instruction loads or stores.
template <typename T, unsigned kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T value[kCount];
};

template <unsigned kCount, typename T>
__device__ Pack<T, kCount> LoadPack(const T* from) {
  return *reinterpret_cast<const Pack<T, kCount>*>(from);
}

template <typename T, unsigned kCount>
__device__ void StorePack(const Pack<T, kCount>& pack, T* to) {
  *reinterpret_cast<Pack<T, kCount>*>(to) = pack;
}

template <typename... T>
bool StartOnWidestPack(const T*... arrays) {
  return ((reinterpret_cast<std::uintptr_t>(arrays) % 16 == 0) && ...);
}

__host__ __device__ constexpr std::size_t PartsOf(std::size_t whole, std::size_t part) {
  return (whole + part - 1) / part;
}

// Grids have one dimension, since the other two end at 65,535 blocks.
template <typename Kernel, typename... Arguments>
void Launch(Kernel kernel, std::size_t blocks, StreamHandle stream, Arguments... arguments) {
  if (blocks == 0) return;
  // HIP counts a grid's threads in 32 bits.
  if (blocks > UINT32_MAX / kThreads) {
    throw std::length_error("the problem needs more than 2^32 threads; split it");
  }
  LaunchGrid(kernel, static_cast<unsigned>(blocks), kThreads, stream, arguments...);
}

struct Plus {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Higher {
  __device__ float operator()(float a, float b) const { return a > b ? a : b; }
};

// Gives each of a team of kLanes or kThreads threads the fold of all their values.
// Each kind of fold has its own shared memory; a second call of one kind needs a barrier first.
template <unsigned kTeam, typename T, typename Fold>
__device__ T FoldTeam(T value, Fold fold) {
#pragma unroll
  for (int mask = kLanes / 2; mask > 0; mask /= 2) value = fold(value, SwapWithLane(value, mask));
  if constexpr (kTeam == kThreads) {
    __shared__ T parts[kThreads / kLanes];
    if (threadIdx.x % kLanes == 0) parts[threadIdx.x / kLanes] = value;
    __syncthreads();
    value = parts[0];
#pragma unroll
    for (unsigned i = 1; i < kThreads / kLanes; ++i) value = fold(value, parts[i]);
  }
  return value;
}

}  // namespace peakgate::kernels::gpu
