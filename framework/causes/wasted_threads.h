#pragma once

#include <optional>

#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

// Threads that burn CPU for no gain, where no variable sets their number.
namespace peakgate {

// `spinning` is as in Trace. `speedup` is that of a failed EXPECT_SPEEDUP.
Findings FindWastedThreads(const WorkloadFacts& workload, double spinning,
                           std::optional<double> speedup);

}  // namespace peakgate
