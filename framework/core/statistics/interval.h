#pragma once

#include <span>
#include <string>

namespace peakgate {

struct Interval {
  double low = 0;
  double estimate = 0;
  double high = 0;
};

// The value that Student's t exceeds with probability `tail`.
double CriticalT(double degrees, double tail);

enum class Centre {
  // After Tukey and McLaughlin. Trimming starts at 8 values and tends to a fifth on each side, so
  // that one unlucky process cannot hold up a verdict.
  kTrimmedMean,
  kMiddleThird,  // from 24 values on
  kMean,
};

// A t interval, each end of which is wrong with probability `alpha`. One value gives an unbounded
// one.
Interval IntervalOf(std::span<const double> values, double alpha,
                    Centre centre = Centre::kTrimmedMean);

// The interval that is shown to the user: 99%, as ratios, from logarithms of ratios.
Interval RatioInterval(std::span<const double> log_ratios, Centre centre = Centre::kTrimmedMean);

// "+5.1% (99% interval +4.2% to +6.0%)"
std::string DescribeChange(const Interval& ratio);

}  // namespace peakgate
