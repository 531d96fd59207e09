#include "gate/pairs.h"

#include <algorithm>
#include <cmath>
#include <set>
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
  if (!so_far.host_pairs.empty()) {
    so_far.host_judgement =
        JudgeChange(so_far.host_pairs, so_far.new_side.host_tolerance.value_or(tolerance),
                    first_test, last_chance, assertions);
  }
  Change& change = so_far.judgement.change;
  if (so_far.first_calls.empty() || IsWorse(change)) return;
  so_far.first_call_judgement =
      JudgeFirstCalls(so_far.first_calls, tolerance, first_test, last_chance, assertions);
  const Change of_first = so_far.first_call_judgement.change;
  // Where all calls are slower, that is the better verdict.
  if (of_first == Change::kSlower && (change != Change::kUnknown || last_chance))
    change = Change::kFirstCall;
  if (of_first == Change::kUnknown) change = Change::kUnknown;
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

// No verdict comes from fewer than `least_pairs`, unless the budget ends.
void AddPairsWhileOpen(PairSource& source, const MetricDescriptor& metric, double tolerance,
                       const Budget& budget, Clock& clock, std::size_t least_pairs,
                       Comparison& so_far) {
  std::size_t first_test = 0;
  bool last_chance = !budget.Allows(so_far.pair_time, so_far.pairs.size());
  const auto judge = [&] {
    // The first pair also makes the plan, so the second shows what a pair costs.
    if (first_test == 0 || so_far.pairs.size() <= 2)
      first_test = std::max(PairsBeforeFirstTest(so_far, budget), least_pairs);
    last_chance = !budget.Allows(so_far.pair_time, so_far.pairs.size()) &&
                  !(LooksWorse(so_far, tolerance) && budget.AllowsToConfirm(so_far.pair_time));
    JudgePairs(so_far, metric, tolerance, first_test, last_chance, budget.assertions());
  };
  if (!so_far.pairs.empty()) judge();  // a longer look may have added or dropped some
  while (!last_chance && (IsOpen(so_far) || so_far.pairs.size() < least_pairs)) {
    const Stopwatch stopwatch(clock);
    if (!source.Add(so_far)) break;
    so_far.pair_time = stopwatch.Elapsed();
    judge();
  }
}

// `distance` is the logarithm of what the ratio would have to change by. Returns the pairs needed.
std::size_t LookLonger(PairSource& source, bool at_old, double distance, const Budget& budget,
                       Comparison& so_far) {
  constexpr double kLeastRoom = 0.02;
  constexpr Seconds kLongestLook{1};
  const std::size_t needed = source.LookLonger(
      {at_old, std::max(std::abs(distance), kLeastRoom), std::min(kLongestLook, budget.Left() / 4)},
      so_far);
  if (so_far.pairs.empty()) so_far.judgement.change = Change::kUnknown;
  return needed;
}

// A pass needs few pairs, and their interval is wide.
void NarrowAround(double watched, PairSource& source, const Budget& budget, Comparison& so_far) {
  constexpr std::size_t kMostPairs = 40;
  Interval& ratio = so_far.judgement.ratio;
  while (so_far.judgement.change == Change::kWithinTolerance && ratio.estimate > watched &&
         ratio.low <= watched && so_far.pairs.size() < kMostPairs &&
         budget.Allows(so_far.pair_time, so_far.pairs.size()) && source.Add(so_far)) {
    ratio = RatioOf(so_far.pairs);
  }
}

}  // namespace

Comparison RunPairs(PairSource& source, const MetricDescriptor& metric, double tolerance,
                    const Budget& budget, Clock& clock, std::optional<double> watched_ratio) {
  Comparison comparison{.tolerance = tolerance};
  if (!source.Begin(comparison)) return comparison;
  std::set<bool> looked_at;
  for (std::size_t least_pairs = 0;;) {
    AddPairsWhileOpen(source, metric, tolerance, budget, clock, least_pairs, comparison);
    const auto& [change, ratio, is_of_totals] = comparison.judgement;
    // Stalls of the old side may make up for slower calls of the new one.
    const bool at_old = change == Change::kSlower;
    if (!comparison.HasRatio() || change == Change::kUnknown || (IsWorse(change) && !at_old) ||
        metric.exact || !looked_at.insert(at_old).second)
      break;
    // A gain leaves no more room for a stall, since it may be a lucky move's.
    const double distance = std::log(std::max(ratio.estimate, 1.0) / (1 + tolerance));
    least_pairs = std::max(least_pairs, LookLonger(source, at_old, distance, budget, comparison));
    if (!comparison.old_side.Ran() || !comparison.new_side.Ran()) break;
  }
  if (watched_ratio && !metric.exact) NarrowAround(*watched_ratio, source, budget, comparison);
  comparison.elapsed = budget.Elapsed();
  return comparison;
}

Comparison RunPairsForRatio(PairSource& source, const MetricDescriptor& metric, double precision,
                            const Budget& budget, Clock& clock) {
  // An interval from fewer is too often narrow by luck.
  std::size_t fewest = metric.exact ? 2 : 6;
  Comparison comparison;
  bool has_looked = metric.exact;
  for (bool goes_on = source.Begin(comparison); goes_on;) {
    const Stopwatch stopwatch(clock);
    if (!source.Add(comparison)) break;
    comparison.pair_time = stopwatch.Elapsed();
    goes_on = budget.Allows(comparison.pair_time, comparison.pairs.size());
    if (comparison.pairs.empty()) continue;
    const Interval ratio = comparison.judgement.ratio = RatioOf(comparison.pairs);
    if (goes_on && comparison.pairs.size() == 3 && !std::exchange(has_looked, true)) {
      for (const bool at_old : {false, true}) {
        if (comparison.HasRatio())
          fewest = std::max(fewest, LookLonger(source, at_old, precision, budget, comparison));
      }
    }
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

Comparison CompareBriefly(Subject& subject, const Side& old_side, const Side& new_side,
                          double tolerance, const Budget& budget, PairOptions options) {
  options.tolerance = tolerance;
  const std::unique_ptr<PairSource> source = subject.StartPairs(old_side, new_side, options);
  Comparison comparison{.tolerance = tolerance};
  if (source->Begin(comparison))
    AddPairsWhileOpen(*source, subject.metric(), tolerance, budget, RealClock(), 0, comparison);
  return comparison;
}

}  // namespace peakgate
