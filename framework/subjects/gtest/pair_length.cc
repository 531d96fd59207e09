#include "subjects/gtest/pair_length.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/summary.h"

namespace peakgate {
namespace {

constexpr Seconds kShortestPair{0.006};
constexpr Seconds kUsualPair{0.024};
constexpr std::size_t kQuickPairs = 5;

// The standard error of the median, from the quartiles. Too few turns count as very noisy.
double ErrorOfMedian(const std::vector<double>& values) {
  if (values.size() < 4) return 1;
  return 0.93 * (Quantile(values, 0.75) - Quantile(values, 0.25)) /
         std::sqrt(static_cast<double>(values.size()));
}

}  // namespace

Seconds PairLength::Next(const std::vector<PairSample>& pairs, Seconds start_time,
                         bool may_be_short) {
  // With an error of this part of their distance from the tolerance, the first few pairs decide.
  constexpr double kErrorForAQuickVerdict = 0.25;
  constexpr double kMostStretch = 3;
  length_ = std::max(start_time / 2, kUsualPair);
  if (pairs.empty()) return length_ = std::min(length_, kLongestPair);

  std::vector<double> values;
  values.reserve(pairs.size());
  for (const PairSample& pair : pairs) values.push_back(pair.typical);
  const double error = Median(errors_);
  const double distance = std::abs(Median(values) - std::log1p(tolerance_));
  const double wanted = std::pow(error / (kErrorForAQuickVerdict * distance), 2);
  // A stall may be too rare for a short pair. The first is never short.
  if (may_be_short && wanted < 1 && !MayStall(pairs.front(), tolerance_)) {
    length_ = std::max({start_time / 2, wanted * kUsualPair, kShortestPair});
  }
  // Longer pairs reduce the noise of turns more cheaply than more pairs do. A bias per process
  // takes more pairs.
  if (pairs.size() >= kQuickPairs &&
      error * std::sqrt(kUsualPair / length_) > 0.5 * StandardDeviation(values)) {
    length_ *= kMostStretch;
  }
  return length_ = std::min(length_, kLongestPair);
}

void PairLength::Learn(const std::vector<double>& turns) {
  errors_.push_back(ErrorOfMedian(turns) * std::sqrt(length_ / kUsualPair));
}

}  // namespace peakgate
