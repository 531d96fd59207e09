#include "core/statistics/change.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/statistics/stopping_rule.h"
#include "core/statistics/summary.h"

namespace peakgate {
namespace {

// Totals take in every preemption, so they can only be held to a wider margin.
constexpr double kStallMargin = 0.10;
constexpr double kLargeGain = 0.10;
// A gain that is still unclear after this many pairs is a plain pass.
constexpr std::size_t kMostPairsForAGain = 12;

double StallLimit(double tolerance) { return std::log1p(tolerance + kStallMargin); }

}  // namespace

bool MayStall(const PairSample& pair, double tolerance) {
  return pair.total > StallLimit(tolerance);
}

bool IsLargeGain(double ratio, double tolerance) {
  return ratio * (1 + std::max(kLargeGain, tolerance)) < 1;
}

ChangeJudgement JudgeChange(std::span<const PairSample> pairs, double tolerance,
                            std::size_t first_test, bool last_chance, int assertions) {
  std::vector<double> typical;
  std::vector<double> totals;
  for (const PairSample& pair : pairs) {
    typical.push_back(pair.typical);
    totals.push_back(pair.total);
  }
  const Interval ratio = RatioInterval(typical);
  const auto decide = [&](const std::vector<double>& values, double limit) {
    return Decide(values, {.limit = limit, .first_test = first_test, .assertions = assertions},
                  last_chance);
  };
  Decision decision = decide(typical, std::log1p(tolerance));
  // Late tests are stricter than the interval that is shown, which has the last word.
  if (decision == Decision::kUnknown && last_chance && ratio.high <= 1 + tolerance) {
    decision = Decision::kWithin;
  }
  if (decision == Decision::kUnknown && last_chance && ratio.low > 1 + tolerance) {
    decision = Decision::kBeyond;
  }
  if (decision == Decision::kUnknown) return {Change::kUnknown, ratio};
  if (decision == Decision::kBeyond) return {Change::kSlower, ratio};

  const double stall_limit = StallLimit(tolerance);
  if (Median(totals) > stall_limit) {
    const Decision stalls = decide(totals, stall_limit);
    if (stalls == Decision::kUnknown) return {Change::kUnknown, RatioInterval(totals)};
    if (stalls == Decision::kBeyond) return {Change::kStalls, RatioInterval(totals)};
  }
  if (IsLargeGain(ratio.estimate, tolerance)) {
    if (ratio.high * (1 + tolerance) < 1) return {Change::kImproved, ratio};
    if (!last_chance && pairs.size() < kMostPairsForAGain) return {Change::kUnknown, ratio};
  }
  return {Change::kWithinTolerance, ratio};
}

}  // namespace peakgate
