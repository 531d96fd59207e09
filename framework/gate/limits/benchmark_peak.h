#pragma once

#include "gate/assertion.h"
#include "subjects/google_benchmark/execution.h"
#include "subjects/google_benchmark/peak_checks.h"

namespace peakgate::gbench {

// A peak assertion on a benchmark's counters. The runner starts today's build as Role::kNew.
void GatherPeak(Assertion& assertion, Runner& runner, const PeakCheck& check);

}  // namespace peakgate::gbench
