#include "core/statistics/interval.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <vector>

#include "core/statistics/summary.h"
#include "core/system/text.h"

namespace peakgate {

double CriticalT(double degrees, double tail) {
  namespace policies = boost::math::policies;
  const boost::math::students_t_distribution<double,
                                             policies::policy<policies::promote_double<false>>>
      distribution(degrees);
  return -boost::math::quantile(distribution, tail);
}

Interval IntervalOf(std::span<const double> values, double alpha, Centre centre) {
  const std::size_t count = values.size();
  if (count < 2) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return {-kInfinity, Mean({values.begin(), values.end()}), kInfinity};
  }
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  std::size_t trimmed = count < 3 || centre == Centre::kMean ? 0 : (count - 3) / 5;
  if (centre == Centre::kMiddleThird && count >= 24) trimmed = count / 3;
  const std::vector<double> middle(sorted.begin() + trimmed, sorted.end() - trimmed);
  const double estimate = Mean(middle);
  const double lowest = middle.front();
  const double highest = middle.back();
  for (double& value : sorted) value = std::clamp(value, lowest, highest);

  const auto kept = static_cast<double>(middle.size());
  const double error =
      StandardDeviation(sorted) * std::sqrt(static_cast<double>(count - 1) / (kept * (kept - 1)));
  const double radius = CriticalT(kept - 1, alpha) * error;
  return {estimate - radius, estimate, estimate + radius};
}

Interval RatioInterval(std::span<const double> log_ratios, Centre centre) {
  const Interval logs = IntervalOf(log_ratios, 0.005, centre);
  return {std::exp(logs.low), std::exp(logs.estimate), std::exp(logs.high)};
}

std::string DescribeChange(const Interval& ratio) {
  if (!std::isfinite(ratio.high) || ratio.low == ratio.high) return FormatChange(ratio.estimate);
  return fmt::format("{} (99% interval {} to {})", FormatChange(ratio.estimate),
                     FormatChange(ratio.low), FormatChange(ratio.high));
}

}  // namespace peakgate
