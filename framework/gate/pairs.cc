#include "gate/pairs.h"

#include <cmath>
#include <utility>
#include <vector>

namespace peakgate {
namespace {

ChangeJudgement JudgeExactly(const PairSample& pair, double tolerance) {
  const double ratio = std::exp(pair.typical);
  Change change = IsLargeGain(ratio, tolerance) ? Change::kImproved : Change::kWithinTolerance;
  if (pair.typical > std::log1p(tolerance)) change = Change::kSlower;
  return {change, {ratio, ratio, ratio}};
}

// The stopping rule takes a higher ratio for a worse one.
ChangeJudgement JudgePairs(std::vector<PairSample> pairs, const MetricDescriptor& metric,
                           double tolerance, std::size_t first_test, bool last_chance,
                           int assertions) {
  const bool turned = metric.better == MetricDescriptor::Better::kHigher;
  if (turned) {
    for (PairSample& pair : pairs) pair = {-pair.typical, -pair.total};
  }
  ChangeJudgement judgement =
      metric.exact ? JudgeExactly(pairs.front(), tolerance)
                   : JudgeChange(pairs, tolerance, first_test, last_chance, assertions);
  const Interval ratio = judgement.ratio;
  if (turned) judgement.ratio = {1 / ratio.high, 1 / ratio.estimate, 1 / ratio.low};
  return judgement;
}

bool LooksWorse(const Comparison& so_far, const MetricDescriptor& metric, double tolerance) {
  const double ratio = so_far.judgement.ratio.estimate;
  const bool turned = metric.better == MetricDescriptor::Better::kHigher;
  return so_far.pairs.size() > 1 && (turned ? 1 / ratio : ratio) > 1 + tolerance;
}

// Sides that share a CPU often agree so well that three pairs decide.
std::size_t PairsBeforeFirstTest(const Comparison& so_far, const Budget& budget) {
  return so_far.schedule == Schedule::kTurnsOnOneCpu
             ? 3
             : budget.StepsBeforeFirstTest(so_far.pair_time);
}

// The host's time holds a verdict up only where it can fail it.
bool IsOpen(const Comparison& so_far) {
  if (so_far.judgement.change == Change::kUnknown) return true;
  return so_far.new_side.host_tolerance && !so_far.host_pairs.empty() &&
         so_far.host_judgement.change == Change::kUnknown && !IsWorse(so_far.judgement.change);
}

}  // namespace

Comparison RunPairs(PairSource& source, const MetricDescriptor& metric, double tolerance,
                    const Budget& budget, Clock& clock) {
  Comparison comparison;
  if (!source.Begin(comparison)) return comparison;
  std::size_t first_test = 0;
  bool last_chance = !budget.Allows(comparison.pair_time);
  while (!last_chance && IsOpen(comparison)) {
    const Stopwatch stopwatch(clock);
    if (!source.Add(comparison)) break;
    comparison.pair_time = stopwatch.Elapsed();
    // The first pair also makes the plan, so the second shows what a pair costs.
    if (comparison.pairs.size() <= 2) first_test = PairsBeforeFirstTest(comparison, budget);
    last_chance = !budget.Allows(comparison.pair_time, comparison.pairs.size()) &&
                  !(LooksWorse(comparison, metric, tolerance) &&
                    budget.AllowsToConfirm(comparison.pair_time));
    comparison.judgement = comparison.pairs.empty()
                               ? ChangeJudgement()
                               : JudgePairs(comparison.pairs, metric, tolerance, first_test,
                                            last_chance, budget.assertions());
    if (comparison.host_pairs.empty()) continue;
    comparison.host_judgement =
        JudgeChange(comparison.host_pairs, comparison.new_side.host_tolerance.value_or(tolerance),
                    first_test, last_chance, budget.assertions());
  }
  return comparison;
}

Comparison CompareSides(Subject& subject, const Side& old_side, const Side& new_side,
                        double tolerance, const Budget& budget, PairOptions options) {
  options.tolerance = tolerance;
  return RunPairs(*subject.StartPairs(old_side, new_side, options), subject.metric(), tolerance,
                  budget, RealClock());
}

}  // namespace peakgate
