#include "gate/pairs.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace peakgate {
namespace {

// Counts that scatter are no surer than this.
constexpr double kLeastToleranceOfScatter = 0.01;

bool Scatters(const std::vector<PairSample>& pairs, double tolerance) {
  const auto [least, most] = std::minmax_element(
      pairs.begin(), pairs.end(),
      [](const PairSample& a, const PairSample& b) { return a.typical < b.typical; });
  // Far beyond the tolerance, a little scatter changes nothing.
  return most->typical - least->typical > std::max(tolerance, least->typical - tolerance) / 4;
}

// A count that varies can repeat itself by chance, so a failure takes more pairs than a pass.
ChangeJudgement JudgeExactly(const std::vector<PairSample>& pairs, double tolerance,
                             bool last_chance) {
  constexpr std::size_t kPairsToPass = 2;
  constexpr std::size_t kPairsToFail = 5;
  const double ratio = std::exp(pairs.front().typical);
  Change change = IsLargeGain(ratio, tolerance) ? Change::kImproved : Change::kWithinTolerance;
  if (pairs.front().typical > std::log1p(tolerance)) change = Change::kSlower;
  const std::size_t needed = IsWorse(change) && !last_chance ? kPairsToFail : kPairsToPass;
  return {pairs.size() < needed ? Change::kUnknown : change, {ratio, ratio, ratio}};
}

void JudgePairs(Comparison& so_far, const MetricDescriptor& metric, double tolerance,
                std::size_t first_test, bool last_chance, int assertions) {
  so_far.tolerance = tolerance;
  so_far.scatters = false;
  if (so_far.pairs.empty()) return;
  if (metric.exact && !Scatters(so_far.pairs, tolerance)) {
    so_far.judgement = JudgeExactly(so_far.pairs, tolerance, last_chance);
    return;
  }
  so_far.scatters = metric.exact;
  if (metric.exact) so_far.tolerance = std::max(tolerance, kLeastToleranceOfScatter);
  so_far.judgement =
      JudgeChange(so_far.pairs, so_far.tolerance, first_test, last_chance, assertions);
}

bool LooksWorse(const Comparison& so_far, double tolerance) {
  return so_far.pairs.size() > 1 && so_far.judgement.ratio.estimate > 1 + tolerance;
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

Interval IntervalOf(const std::vector<PairSample>& pairs) {
  std::vector<double> values;
  values.reserve(pairs.size());
  for (const PairSample& pair : pairs) values.push_back(pair.typical);
  return RatioInterval(values);
}

// A pass needs few pairs, and their interval is wide.
void NarrowAround(double watched, PairSource& source, const Budget& budget, Comparison& so_far) {
  constexpr std::size_t kMostPairs = 40;
  Interval& ratio = so_far.judgement.ratio;
  while (so_far.judgement.change == Change::kWithinTolerance && ratio.estimate > watched &&
         ratio.low <= watched && so_far.pairs.size() < kMostPairs &&
         budget.Allows(so_far.pair_time, so_far.pairs.size()) && source.Add(so_far)) {
    ratio = IntervalOf(so_far.pairs);
  }
}

}  // namespace

Comparison RunPairs(PairSource& source, const MetricDescriptor& metric, double tolerance,
                    const Budget& budget, Clock& clock, std::optional<double> watched_ratio) {
  Comparison comparison{.tolerance = tolerance};
  if (!source.Begin(comparison)) return comparison;
  std::size_t first_test = 0;
  bool last_chance = !budget.Allows(comparison.pair_time);
  while (!last_chance && IsOpen(comparison)) {
    const Stopwatch stopwatch(clock);
    if (!source.Add(comparison)) break;
    comparison.pair_time = stopwatch.Elapsed();
    // The first pair also makes the plan, so the second shows what a pair costs.
    if (comparison.pairs.size() <= 2) first_test = PairsBeforeFirstTest(comparison, budget);
    last_chance =
        !budget.Allows(comparison.pair_time, comparison.pairs.size()) &&
        !(LooksWorse(comparison, tolerance) && budget.AllowsToConfirm(comparison.pair_time));
    JudgePairs(comparison, metric, tolerance, first_test, last_chance, budget.assertions());
    if (comparison.host_pairs.empty()) continue;
    comparison.host_judgement =
        JudgeChange(comparison.host_pairs, comparison.new_side.host_tolerance.value_or(tolerance),
                    first_test, last_chance, budget.assertions());
  }
  if (watched_ratio && !metric.exact) NarrowAround(*watched_ratio, source, budget, comparison);
  comparison.elapsed = budget.Elapsed();
  return comparison;
}

Comparison RunPairsForRatio(PairSource& source, const MetricDescriptor& metric, double precision,
                            const Budget& budget, Clock& clock) {
  // An interval from fewer is too often narrow by luck.
  const std::size_t fewest = metric.exact ? 2 : 6;
  Comparison comparison;
  for (bool goes_on = source.Begin(comparison); goes_on;) {
    const Stopwatch stopwatch(clock);
    if (!source.Add(comparison)) break;
    goes_on = budget.Allows(stopwatch.Elapsed(), comparison.pairs.size());
    if (comparison.pairs.empty()) continue;
    const Interval ratio = comparison.judgement.ratio = IntervalOf(comparison.pairs);
    goes_on &= comparison.pairs.size() < fewest || ratio.high > ratio.estimate * (1 + precision);
  }
  comparison.elapsed = budget.Elapsed();
  return comparison;
}

Comparison CompareSides(Subject& subject, const Side& old_side, const Side& new_side,
                        double tolerance, const Budget& budget, PairOptions options) {
  options.tolerance = tolerance;
  return RunPairs(*subject.StartPairs(old_side, new_side, options), subject.metric(), tolerance,
                  budget, RealClock());
}

}  // namespace peakgate
