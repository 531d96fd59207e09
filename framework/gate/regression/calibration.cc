#include "gate/regression/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/statistics/stopping_rule.h"
#include "core/statistics/summary.h"
#include "core/system/error.h"

namespace peakgate {
namespace {

constexpr std::array kRoundShares = {0.005, 0.01, 0.02, 0.03, 0.05, 0.07,
                                     0.1,   0.15, 0.2,  0.3,  0.5,  0.9};

Noise MeasureNoise(Subject& subject, const Budget& budget, Comparison& comparison) {
  constexpr std::size_t kPairs = 15;
  const auto source =
      subject.StartPairs(subject.Twin(), subject.Today(), {.may_share_starts = true});
  std::vector<double> times;
  for (bool goes_on = source->Begin(comparison); goes_on && times.size() < kPairs;) {
    const Stopwatch stopwatch(RealClock());
    goes_on = source->Add(comparison) && budget.Allows(stopwatch.Elapsed(), times.size() + 1);
    times.push_back(stopwatch.Elapsed().count());
  }
  std::vector<double> values;
  values.reserve(comparison.pairs.size());
  for (const PairSample& pair : comparison.pairs) values.push_back(pair.typical);
  if (values.size() < 3)
    throw Error("The budget allows fewer than 3 pairs of runs; raise PEAKGATE_BUDGET.");
  return {StandardDeviation(values) * std::sqrt(comparison.pairs_in_a_sample),
          Seconds(Median(times))};
}

}  // namespace

Resolution ResolutionOf(const Noise& noise, double tolerance, Seconds budget, int assertions) {
  const auto time_to_decide = [&](double slowdown, double limit, Seconds most) {
    const auto pairs = ValuesToDecide((std::log1p(slowdown) - std::log1p(limit)) / noise.deviation,
                                      {.assertions = assertions},
                                      static_cast<std::size_t>(most / noise.pair_time));
    return pairs ? std::optional(noise.pair_time * static_cast<double>(*pairs)) : std::nullopt;
  };
  Resolution resolution{.noise = noise.deviation,
                        .pass_time = time_to_decide(0, tolerance, budget)};
  for (const double share : kRoundShares) {
    if (!resolution.least_tolerance &&
        time_to_decide(0, share, std::max(budget / 3, 6 * noise.pair_time))) {
      resolution.least_tolerance = share;
    }
    const std::optional<Seconds> time = time_to_decide(tolerance + share, tolerance, budget);
    if (resolution.slowdown || !time) continue;
    resolution.slowdown = tolerance + share;
    resolution.catch_time = *time;
  }
  return resolution;
}

void Calibrate(Assertion& assertion) {
  Evidence& evidence = assertion.evidence;
  evidence.interruption = {Reason::kNotCalibrated};
  if (evidence.metric->exact) return;
  const Observation& today = ObserveToday(assertion);
  evidence.interruption->text = assertion.WhyNoProcesses();
  if (!today.Ran() || today.does_nothing || !evidence.interruption->text.empty()) return;
  evidence.interruption.reset();

  const Budget budget = assertion.StartBudget();
  Comparison comparison;
  const Noise noise = MeasureNoise(*assertion.subject, budget, comparison);
  evidence.today->amount = comparison.new_side.amount;
  evidence.resolution =
      ResolutionOf(noise, evidence.tolerance, budget.Within(noise.pair_time), budget.assertions());
}

}  // namespace peakgate
