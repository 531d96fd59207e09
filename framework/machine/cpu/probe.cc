#include "machine/cpu/probe.h"

#include <algorithm>
#include <vector>

#include "base/instruction_sets.h"
#include "machine/cpu/dot_loops.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/probe_loops.h"

namespace peakgate {
namespace {

const ProbeLoops* LoopsForThisCpu() {
  const auto instruction_set = ProbeInstructionSet(HostMachine().instruction_sets);
  return instruction_set ? FindProbeLoops(*instruction_set) : nullptr;
}

std::vector<ComputeLoop> LoopsFor(const ProbeLoops& loops, Precision precision,
                                  std::optional<Unit> unit) {
  std::vector<ComputeLoop> found;
  if (unit != Unit::kMatrix) {
    // A CPU with no faster way widens bf16 to fp32.
    if (precision == Precision::kFp32 || precision == Precision::kBf16) found.push_back(loops.fp32);
    if (precision == Precision::kFp64) found.push_back(loops.fp64);
  }
  for (const DotLoop& dot : DotLoops()) {
    if (dot.precision == precision && dot.unit == unit.value_or(dot.unit) && dot.is_usable())
      found.push_back(dot.loop);
  }
  return found;
}

}  // namespace

double BestOfSeveralRuns(Probe& probe, std::chrono::duration<double> each) {
  double best = 0;
  for (int run = 0; run < 10; ++run) best = std::max(best, probe.Run(each).peak);
  return best;
}

std::unique_ptr<Probe> MakeComputeProbe(Precision precision, int cores, std::optional<Unit> unit) {
  const ProbeLoops* loops = LoopsForThisCpu();
  if (loops == nullptr) return nullptr;
  const std::vector<ComputeLoop> candidates = LoopsFor(*loops, precision, unit);
  if (candidates.empty()) return nullptr;
  if (candidates.size() == 1) return MakeComputeProbe(candidates.front(), loops->one_chain, cores);
  const ComputeLoop* fastest = &candidates.front();
  double best = 0;
  for (const ComputeLoop& loop : candidates) {
    const double peak = BestOfSeveralRuns(*MakeComputeProbe(loop, loops->one_chain, 1), {});
    if (peak > best) fastest = &loop;
    best = std::max(best, peak);
  }
  return MakeComputeProbe(*fastest, loops->one_chain, cores);
}

std::unique_ptr<Probe> MakeBandwidthProbe(double footprint_bytes, int cores, StreamMix mix) {
  const ProbeLoops* loops = LoopsForThisCpu();
  return loops != nullptr ? MakeBandwidthProbe(*loops, footprint_bytes, cores, mix) : nullptr;
}

}  // namespace peakgate
