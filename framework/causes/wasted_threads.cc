#include "causes/wasted_threads.h"

#include <fmt/format.h>

#include "core/system/text.h"

namespace peakgate {

Findings FindWastedThreads(const WorkloadFacts& workload, double spinning,
                           std::optional<double> speedup) {
  constexpr double kLeastLoad = 1.5;
  constexpr double kLeastSpinning = 0.35;
  constexpr double kNoGain = 1.15;
  const bool spins = spinning >= kLeastSpinning;
  const bool gains_nothing = speedup && *speedup < kNoGain;
  if (workload.load < kLeastLoad || !(spins || gains_nothing)) return {};

  Finding finding{.id = FindingId::kOversubscription,
                  .likelihood = likelihood::kPossible,
                  .evidence = fmt::format("Its threads keep {:.1f} cores busy", workload.load)};
  if (gains_nothing) finding.evidence += fmt::format(" for a speed-up of {:.2f}", *speedup);
  if (spins) {
    finding.evidence +=
        fmt::format(", and spin for {} of that time while they wait", FormatShare(spinning));
  }
  finding.evidence += ".";
  finding.fix = spins ? "Use fewer threads, or share the work out evenly and in larger pieces."
                      : "Use fewer threads, or look for a lock, a cache line or a memory channel "
                        "that they share.";
  return {finding};
}

}  // namespace peakgate
