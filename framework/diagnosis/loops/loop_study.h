#pragma once

#include <optional>
#include <span>

#include "diagnosis/loop_facts.h"
#include "diagnosis/profiling/hotspots.h"
#include "observe/profiler/stepper.h"

namespace peakgate {

// Sets the instructions of the hottest loop beside the samples of the same workload, whose files
// must have their real paths. Nothing where no loop stands out.
std::optional<LoopFacts> StudyHotLoop(const Bursts& bursts, const Trace& trace,
                                      std::span<const Hotspot> hotspots, const Machine& machine,
                                      Symbols& symbols);

}  // namespace peakgate
