#include <fmt/format.h>
#include <cmath>
#include "base/averages.h"
#include "core/statistics/stopping_rule.h"
#include "core/system/error.h"
#include "gate/limits/limits.h"

namespace peakgate {

void GatherMetricLimit(Assertion& assertion, MetricSubject& subject, double limit) {
  if (!(limit >= 0) || !std::isfinite(limit)) {
    throw Error("{}: the limit must be zero or more, not {}", assertion.name.assertion, limit);
  }
  if (assertion.recording) return;
  const Budget budget = assertion.StartBudget();
  const bool exact = subject.metric().exact;
  // A mean of equal counts may be rounded up.
  const StoppingRule rule{.limit = limit * (1 + 1e-12),
                          .first_test = exact ? 2U : 5U,
                          .first_confirming_test = exact ? 2U : 3U,
                          .assertions = budget.assertions()};
  std::vector<double> amounts;
  Decision decision = Decision::kUnknown;

  for (Observation seen = ObserveToday(assertion);; seen = subject.Measure(subject.Today())) {
    assertion.evidence.today = seen;
    if (!seen.Ran()) return;
    amounts.push_back(seen.amount);
    const bool last_chance = !budget.Allows(budget.Elapsed() / amounts.size(), amounts.size());
    decision = Decide(amounts, rule, last_chance);
    if (decision != Decision::kUnknown || last_chance) break;
  }
  const double amount = Median(amounts);
  assertion.evidence.limit = {
      decision, amounts.size(), {amount, amount, amount}, limit, budget.Elapsed()};
}

}  // namespace peakgate
