#pragma once

#include <string_view>

#include "peakgate/gpu.h"

namespace peakgate {

enum class TargetFit { kCannotRun, kJitCompiled, kNative };

// How code for a target such as "sm_80", "compute_90a" or "gfx90a:xnack-" runs on a GPU.
TargetFit FitOf(std::string_view target, const GpuAttributes& gpu);

}  // namespace peakgate
