#include "causes/wasted_threads.h"

namespace peakgate {

Findings FindWastedThreads(const WorkloadFacts& workload, double spinning,
                           std::optional<double> speedup) {
  constexpr double kLeastLoad = 1.5;
  constexpr double kLeastSpinning = 0.35;
  constexpr double kNoGain = 1.15;
  const bool spins = spinning >= kLeastSpinning;
  const bool gains_nothing = speedup && *speedup < kNoGain;
  if (workload.load < kLeastLoad || !(spins || gains_nothing)) return {};

  return {{.id = FindingId::kOversubscription,
           .likelihood = likelihood::kPossible,
           .cause = cause::WastedThreads{workload.load, gains_nothing ? speedup : std::nullopt,
                                         spins ? std::optional(spinning) : std::nullopt}}};
}

}  // namespace peakgate
