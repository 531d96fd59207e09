#include "core/statistics/stopping_rule.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace peakgate {
namespace {

// The shares a / ((k + a) (k + a + 1)) for k = 0, 1, ... add up to one, so there is no last test.
double AlphaOfTest(int test, double error_rate) {
  constexpr double kPace = 5;
  return error_rate * kPace / ((test + kPace) * (test + kPace + 1));
}

// Late tests share most of their values, and so their errors. With this floor they still keep to
// the stage's error rate.
double AlphaOfPass(int test) { return std::max(AlphaOfTest(test, kStageErrorRate), 0.0025); }

std::size_t NextTest(std::size_t values) { return values + std::max<std::size_t>(1, values / 4); }

double ConfirmingErrorRate(const StoppingRule& rule) {
  return std::min(kStageErrorRate, kRunErrorRate / kStageErrorRate / rule.assertions);
}

struct Stage {
  Decision decision = Decision::kUnknown;
  std::size_t used = 0;
};

// The stage looks at what follows the `earlier` values.
Stage RunStage(std::span<const double> all, std::size_t earlier, const StoppingRule& rule,
               std::size_t first_test, double beyond_error_rate, bool last_chance) {
  const std::span<const double> values = all.subspan(earlier);
  std::size_t seen = 0;
  std::size_t scheduled = first_test;
  for (int test = 0; seen < values.size(); ++test) {
    if (scheduled > values.size() && !(last_chance && values.size() >= 2)) break;
    seen = std::min(scheduled, values.size());
    if (IntervalOf(all.first(earlier + seen), AlphaOfPass(test), rule.centre).high <= rule.limit)
      return {Decision::kWithin, seen};
    const double alpha = AlphaOfTest(test, beyond_error_rate);
    if (IntervalOf(values.first(seen), alpha, rule.centre).low > rule.limit)
      return {Decision::kBeyond, seen};
    scheduled = NextTest(scheduled);
  }
  return {};
}

std::optional<std::size_t> ValuesOfStage(double deviations, std::size_t values,
                                         const std::function<double(int)>& alpha_of,
                                         std::size_t most) {
  constexpr double kNormal95 = 1.645;
  for (int test = 0; values <= most; ++test, values = NextTest(values)) {
    const auto count = static_cast<double>(values);
    const double critical = CriticalT(count - 1, alpha_of(test));
    // The estimate of the deviation is uncertain too, which matters with few values.
    const double spread = std::sqrt(1 + critical * critical / (2 * (count - 1)));
    if (critical + kNormal95 * spread <= deviations * std::sqrt(count)) {
      return values;
    }
  }
  return std::nullopt;
}

}  // namespace

Decision Decide(std::span<const double> values, const StoppingRule& rule, bool last_chance) {
  const Stage first = RunStage(values, 0, rule, rule.first_test, kStageErrorRate, last_chance);
  if (first.decision != Decision::kBeyond) return first.decision;
  return RunStage(values, first.used, rule, rule.first_confirming_test, ConfirmingErrorRate(rule),
                  last_chance)
      .decision;
}

std::optional<std::size_t> ValuesToDecide(double deviations, const StoppingRule& rule,
                                          std::size_t most) {
  if (deviations < 0) return ValuesOfStage(-deviations, rule.first_test, AlphaOfPass, most);
  const auto with = [](double rate) { return [=](int test) { return AlphaOfTest(test, rate); }; };
  const auto first = ValuesOfStage(deviations, rule.first_test, with(kStageErrorRate), most);
  if (!first) return first;
  const auto second = ValuesOfStage(deviations, rule.first_confirming_test,
                                    with(ConfirmingErrorRate(rule)), most - *first);
  return second ? std::optional(*first + *second) : std::nullopt;
}

}  // namespace peakgate
