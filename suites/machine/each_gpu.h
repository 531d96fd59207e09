#pragma once

#include <peakgate/peakgate.h>

#include <exception>
#include <functional>
#include <string>

#include "gpu_bench/bench.h"

namespace peakgate::kernels {

inline std::string NameOfGpu(Gpu gpu) { return "GPU " + std::to_string(gpu.index()); }

// Judges every visible GPU in turn. One that is busy or broken does not keep the others from it.
inline void OnEachGpu(const std::function<void(const Bench&)>& judge) {
  if (Gpus().empty()) PEAKGATE_REQUIRE_GPUS(1);
  const auto on_one = [&](Gpu gpu) {
    PEAKGATE_REQUIRE_GPU(gpu);
    judge(Bench(gpu));
  };
  for (const Gpu& gpu : Gpus()) {
    try {
      on_one(gpu);
    } catch (const std::exception& error) {
      ADD_FAILURE() << NameOfGpu(gpu) << ": " << error.what();
    }
  }
}

}  // namespace peakgate::kernels
