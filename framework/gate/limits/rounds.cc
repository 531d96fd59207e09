#include "gate/limits/rounds.h"

#include <algorithm>

namespace peakgate {

Rounds RunRounds(const Round& round, Seconds least_round, const Budget& budget) {
  const std::size_t first_test = budget.StepsBeforeFirstTest(std::max(least_round, kShortRound));
  const StoppingRule rule{0, first_test, first_test, budget.assertions()};
  Rounds rounds;
  while (rounds.decision == Decision::kUnknown) {
    const std::size_t done = rounds.values.size();
    // A clear pass comes from short rounds. A failure has to outlast a burst of noise.
    const bool is_long = done >= first_test && budget.Allows(kLongRound * rule.first_test, done);
    const Seconds length = is_long ? kLongRound : kShortRound;
    if (!budget.Allows(std::max(length, least_round), done)) {
      rounds.decision = Decide(rounds.values, rule, /*last_chance=*/true);
      break;
    }
    rounds.values.push_back(round(length));
    rounds.decision = Decide(rounds.values, rule, /*last_chance=*/false);
  }
  return rounds;
}

}  // namespace peakgate
