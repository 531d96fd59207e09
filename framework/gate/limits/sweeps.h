#pragma once

#include <functional>
#include <span>

#include "base/budget.h"
#include "gate/evidence.h"
#include "protocol/counts.h"
#include "subjects/live_workload.h"

// The assertions on all the sizes of a sweep. Each throws Error for sizes or options that it cannot
// judge.
namespace peakgate {

// What a workload's rate is of: its items, or else its FLOP or bytes, or else calls.
struct WorkUnit {
  const char* name = "call";
  double count = 1;
};
WorkUnit WorkUnitOf(const Description& description);

// `count` gives the instructions of a call of one of the workloads.
LimitEvidence MeasureComplexity(std::span<LiveWorkload* const> workloads, Complexity complexity,
                                const std::function<Counts(std::size_t)>& count,
                                const Budget& budget);

LimitEvidence MeasureCliffs(std::span<LiveWorkload* const> workloads, double factor,
                            const Budget& budget);

}  // namespace peakgate
