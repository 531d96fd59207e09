#pragma once

#include <functional>
#include <memory>
#include "subjects/command/command_runner.h"

namespace peakgate {

// One side as the pairs need it. Both throw WorkerFault.
struct CommandSide {
  std::function<Observation()> warm_up;
  std::function<CommandRunner::Run()> measure;
};

// Whole runs, one at a time and in a balanced order. A pair of a short command has several of each.
std::unique_ptr<PairSource> MakeCommandPairs(CommandSide old_side, CommandSide new_side,
                                             bool old_first,
                                             const MetricDescriptor& metric = kTimeMetric);

}  // namespace peakgate
