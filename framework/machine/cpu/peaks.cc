#include "machine/cpu/peaks.h"

#include <chrono>

#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "machine/cpu/probe.h"

namespace peakgate {
namespace {

std::vector<int> CoreCounts(int usable_cores) {
  std::vector<int> counts;
  for (int cores = 1; cores < usable_cores; cores *= 2) counts.push_back(cores);
  counts.push_back(usable_cores);
  return counts;
}

constexpr std::chrono::milliseconds kRun{5};

}  // namespace

Peaks MeasurePeaks() {
  const Machine& machine = HostMachine();
  const std::vector<int> counts = CoreCounts(machine.usable_cores);
  Peaks peaks;
  for (const Precision precision :
       {Precision::kFp32, Precision::kFp64, Precision::kBf16, Precision::kInt8}) {
    for (const int cores : counts) {
      const auto probe = MakeComputeProbe(precision, cores);
      if (!probe) continue;
      peaks.compute.push_back(
          {precision, cores, BestOfSeveralRuns(*probe, kRun), probe->Describe()});
    }
  }
  if (peaks.compute.empty()) return {};
  for (const Level level : {Level::kL1, Level::kL2, Level::kL3, Level::kMemory}) {
    if (!HasLevel(machine, level)) continue;
    for (const int cores : counts) {
      const double footprint = FootprintFor(machine, level, cores);
      const auto probe = MakeBandwidthProbe(footprint, cores);
      peaks.bandwidth.push_back(
          {level, cores, footprint, BestOfSeveralRuns(*probe, kRun), probe->Describe()});
      peaks.bandwidth.back().read_bytes_per_second =
          BestOfSeveralRuns(*MakeBandwidthProbe(footprint, cores, {.written_share = 0}), kRun / 5);
    }
  }
  return peaks;
}

}  // namespace peakgate
