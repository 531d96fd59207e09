#include "subjects/gtest/pair_length.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/summary.h"

namespace peakgate {
namespace {

constexpr Seconds kShortestPair{0.006};
constexpr Seconds kUsualPair{0.024};
constexpr Seconds kEndOfPair{0.004};
constexpr std::size_t kQuickPairs = 5;

// The standard error of the median, from the quartiles. Too few turns count as very noisy.
double ErrorOfMedian(const std::vector<double>& values) {
  if (values.size() < 4) return 1;
  return 0.93 * (Quantile(values, 0.75) - Quantile(values, 0.25)) /
         std::sqrt(static_cast<double>(values.size()));
}

}  // namespace

Seconds PairLength::Next(const std::vector<PairSample>& pairs, Seconds start_time,
                         std::optional<Seconds> turn) {
  // With an error of this part of their distance from the tolerance, the first few pairs decide.
  constexpr double kErrorForAQuickVerdict = 0.15;
  constexpr int kLeastTurns = 8;
  const Seconds usual = std::max(start_time / 2, kUsualPair);
  length_ = usual;
  if (!pairs.empty()) {
    std::vector<double> values;
    values.reserve(pairs.size());
    for (const PairSample& pair : pairs) values.push_back(pair.typical);
    const double error = Median(errors_at_usual_length_);
    // A stall may be too rare for a short pair. The first is never short.
    const bool may_be_short = turn && !MayStall(pairs, tolerance_);
    const double distance = std::abs(Median(values) - std::log1p(tolerance_));
    const double enough = std::pow(error / (kErrorForAQuickVerdict * distance), 2);
    if (may_be_short && enough < 1) length_ = enough * kUsualPair;
    if (pairs.size() >= kQuickPairs) {
      // Longer pairs reduce the noise of turns, and only more pairs each process's bias. This
      // length gives the least error in a given time.
      const double variance = std::pow(StandardDeviation(values), 2);
      const double of_bias = std::max(variance - std::pow(Median(errors_), 2), 0.01 * variance);
      const double best =
          std::sqrt(error * error / of_bias * (start_time + kEndOfPair) / kUsualPair);
      // By degrees, since one more pair often decides.
      const double most = std::min(static_cast<double>(pairs.size()) / kQuickPairs, 3.0);
      length_ = best < most ? best * kUsualPair : most * usual;
    }
    length_ = std::max(
        {length_, start_time / 2,
         may_be_short ? std::clamp<Seconds>(2 * kLeastTurns * *turn, kShortestPair, kUsualPair)
                      : kUsualPair});
  }
  return length_ = std::max(std::min(length_, kLongestPair), least_);
}

void PairLength::Learn(const std::vector<double>& turns) {
  errors_.push_back(ErrorOfMedian(turns));
  errors_at_usual_length_.push_back(errors_.back() * std::sqrt(length_ / kUsualPair));
}

}  // namespace peakgate
