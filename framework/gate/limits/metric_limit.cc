#include <fmt/format.h>
#include <cmath>
#include "base/averages.h"
#include "core/statistics/stopping_rule.h"
#include "core/system/error.h"
#include "gate/causes/attempt.h"
#include "gate/causes/costlier_functions.h"
#include "gate/finding_lines.h"
#include "gate/limits/limits.h"
#include "gate/verdict.h"

namespace peakgate {

void JudgeMetricLimit(Assertion& assertion, MetricSubject& subject, double limit) {
  if (!(limit >= 0) || !std::isfinite(limit)) {
    throw Error("{}: the limit must be zero or more, not {}", assertion.result.assertion, limit);
  }
  if (assertion.recording) return;
  Result& result = assertion.result;
  const MetricDescriptor& metric = subject.metric();
  const Budget budget = assertion.StartBudget();
  // A mean of equal counts may be rounded up.
  const StoppingRule rule{.limit = limit * (1 + 1e-12),
                          .first_test = metric.exact ? 2U : 5U,
                          .first_confirming_test = metric.exact ? 2U : 3U,
                          .assertions = budget.assertions()};
  std::vector<double> amounts;
  Observation seen;
  Decision decision = Decision::kUnknown;
  for (bool last_chance = false; decision == Decision::kUnknown && !last_chance;) {
    const Stopwatch stopwatch(RealClock());
    seen = subject.Measure(subject.Today());
    if (EndIfNotRun(result, seen)) return;
    amounts.push_back(seen.amount);
    last_chance = !budget.Allows(stopwatch.Elapsed(), amounts.size());
    decision = Decide(amounts, rule, last_chance);
  }
  const std::string amount = metric.format(Median(amounts));
  const std::string brief = fmt::format("{}, limit {}", amount, metric.format(limit));
  result.metric = metric.name;
  result.figures[metric.unit] = Median(amounts);
  result.figures[fmt::format("limit_{}", metric.unit)] = limit;
  if (decision == Decision::kUnknown) return EndInconclusive(result, brief, budget);
  End(result, decision == Decision::kWithin ? Verdict::kPass : Verdict::kFail,
      fmt::format("{} {} {}; the limit is {}", metric.verb, amount, seen.per, metric.format(limit)),
      brief);
  if (decision == Decision::kWithin) return;
  Attempt(result, "It could not be profiled", [&] {
    const Repository* repository = assertion.project.repository.get();
    AddFindings(result, FindCostlierFunctions(
                            assertion, nullptr,
                            {.root = repository == nullptr ? fs::path() : repository->Root()}));
  });
}

}  // namespace peakgate
