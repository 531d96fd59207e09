#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "peakgate/machine.h"

namespace peakgate {

// A probe's own threads carry this name, and sleep between runs.
inline constexpr const char* kProbeThreadName = "peakgate-probe";

// In FLOP/s or bytes/s, summed over the cores. Neither rate counts time without a CPU.
struct ProbeReading {
  double peak = 0;     // what the hardware can do; other work does not lower it
  double reached = 0;  // in this run, beside whatever shares its cores, caches and memory
  double starved = 0;  // the share of the run in which its threads did not all have a CPU
};

// Measures what the hardware can do at this moment.
class Probe {
 public:
  virtual ~Probe() = default;

  // Works for about `duration`, and leaves the calling thread's affinity as it was. On one core it
  // runs on the calling thread, so that it sees the same clock as the workload.
  virtual ProbeReading Run(std::chrono::duration<double> duration) = 0;

  // "AVX-512", or "AVX-512 triad" for the streaming pattern that won.
  virtual std::string Describe() const = 0;
};

// Which streaming patterns may set a peak.
struct StreamMix {
  std::optional<double> written_share;  // of the bytes; unset for any
  bool in_place = true;                 // also those that write where they have just read
};

// Both return null where no probe fits the CPU. Without a unit, the fastest counts.
std::unique_ptr<Probe> MakeComputeProbe(Precision precision, int cores,
                                        std::optional<Unit> unit = std::nullopt);
// The best of several streaming patterns over `footprint_bytes`, split among the cores. A run
// warms the caches first. Bytes count as the program reads and writes them.
std::unique_ptr<Probe> MakeBandwidthProbe(double footprint_bytes, int cores, StreamMix mix = {});

// The same with given loops, which the CPU must be able to run.
struct ComputeLoop;
struct ProbeLoops;
std::unique_ptr<Probe> MakeComputeProbe(const ComputeLoop& loop, const ComputeLoop& one_chain,
                                        int cores);
std::unique_ptr<Probe> MakeBandwidthProbe(const ProbeLoops& loops, double footprint_bytes,
                                          int cores, StreamMix mix = {});

// Noise only ever slows a probe.
double BestOfSeveralRuns(Probe& probe, std::chrono::duration<double> each);

}  // namespace peakgate
