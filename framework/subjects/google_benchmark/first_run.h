#pragma once

#include "subjects/google_benchmark/execution.h"

namespace peakgate::gbench {

// The library then stops after the first iteration, unless that is too short to matter.
inline constexpr RunPlan kFirstCallPlan{.min_seconds = 0.0002};

// From a run of that plan. At most that long; 0 where the benchmark does not follow it.
double FirstCallOf(const Execution& run);

// A run of one side that later ones can be planned from. One short run is not: it may hold little
// but a slow first call, or take long for what it times. So the runs grow until they show both.
Execution RunFirst(Runner& runner, Role side);

// A further run of that side, alone, whose times are read as those of its first.
Execution RunLike(const Execution& first, Runner& runner, Role side, const RunPlan& plan);

}  // namespace peakgate::gbench
