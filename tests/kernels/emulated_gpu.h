#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>

#include "gpu/kernels.h"

// Runs GPU kernels on the CPU: it gives what gpu/dialect.h leaves to another compiler. Blocks run
// one after another. Each thread of a block is a fiber that runs until it must wait for others, so
// a missing barrier gives a wrong result in one of the two orders.

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)

namespace peakgate::kernels::gpu {

struct GridIndex {
  unsigned x = 0;
};

inline GridIndex threadIdx;
inline GridIndex blockIdx;
inline GridIndex gridDim;

void __syncthreads();
// NOLINTEND(readability-identifier-naming)

// Runs blocks and threads from the last to the first.
inline bool emulate_backwards = false;

// Where set, it is told of each launch, and says whether to run it. `identity` is the same for the
// same kernel and arguments.
inline bool (*on_emulated_launch)(StreamHandle stream, unsigned blocks,
                                  const std::string& identity) = nullptr;

// Throws std::logic_error when some threads wait for others that never come.
void RunEmulatedGrid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);

double SwapEmulatedLanes(double value, int mask);

template <typename T>
T SwapWithLane(T value, int mask) {
  return static_cast<T>(SwapEmulatedLanes(value, mask));
}

template <typename... Parameters, typename... Arguments>
void LaunchGrid(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                StreamHandle stream, Arguments... arguments) {
  if (on_emulated_launch != nullptr) {
    std::string identity;
    const auto add = [&]<typename T>(const T& value) {
      if constexpr (!std::is_empty_v<T>) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are meant
        identity.append(reinterpret_cast<const char*>(&value), sizeof(T));
      }
    };
    add(kernel);
    (add(arguments), ...);
    if (!on_emulated_launch(stream, blocks, identity)) return;
  }
  RunEmulatedGrid(blocks, threads, [&] { kernel(arguments...); });
}

}  // namespace peakgate::kernels::gpu
