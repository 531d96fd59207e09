#include "causes/attempt.h"

#include <algorithm>

namespace peakgate {

Budget StartBudgetForCauses(const Settings& settings, Seconds measuring) {
  constexpr Seconds kLeast{5};
  constexpr Seconds kUsual{15};
  constexpr Seconds kMost{120};
  // A slow set-up or call makes the measurement long, and each worker too.
  const Seconds wanted = settings.budget.value_or(std::max(measuring, kUsual));
  return {RealClock(), std::clamp(wanted, kLeast, std::max(kMost, measuring / 4))};
}

void Attempt(Explanation& explanation, SearchStep step, const std::function<void()>& run) {
  try {
    run();
  } catch (const std::exception& error) {
    explanation.stops.push_back({step, error.what()});
  }
}

}  // namespace peakgate
