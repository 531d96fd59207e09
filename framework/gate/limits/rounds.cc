#include "gate/limits/rounds.h"

#include <algorithm>

namespace peakgate {

Rounds RunRounds(const Round& round, Seconds least_round, const Budget& budget) {
  const std::size_t first_test = budget.StepsBeforeFirstTest(std::max(least_round, kShortRound));
  const StoppingRule rule{0, first_test, first_test, budget.assertions()};
  Rounds rounds;
  std::vector<double> least;
  bool is_range_too_wide = false;
  const auto decide = [&](bool last_chance) {
    const Decision at_worst = Decide(rounds.values, rule, last_chance);
    const Decision at_best = Decide(least, rule, last_chance);
    if (at_best == Decision::kBeyond) rounds.decision = at_best;
    if (at_worst == Decision::kWithin) rounds.decision = at_worst;
    is_range_too_wide = at_worst == Decision::kBeyond && at_best == Decision::kWithin;
  };
  for (std::size_t done = 0; rounds.decision == Decision::kUnknown; ++done) {
    // A clear pass comes from short rounds. A failure has to outlast a burst of noise.
    const bool is_long = done >= first_test && budget.Allows(kLongRound * rule.first_test, done);
    const Seconds length = is_long ? kLongRound : kShortRound;
    if (!budget.Allows(std::max(length, least_round), done)) {
      decide(/*last_chance=*/true);
      break;
    }
    // The machine may be quieter by now.
    if (is_range_too_wide && is_long) {
      rounds.values.clear();
      least.clear();
    }
    const Excess excess = round(length);
    least.push_back(excess.least);
    rounds.values.push_back(excess.most);
    decide(/*last_chance=*/false);
  }
  return rounds;
}

}  // namespace peakgate
