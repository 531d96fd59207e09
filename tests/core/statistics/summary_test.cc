#include "core/statistics/summary.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/statistics/interval.h"
#include "core/statistics/stored_margin.h"

// The known answers are from NumPy and SciPy.
namespace peakgate {
namespace {

const std::vector<double> kFiveValues = {2.1, 3.4, 1.9, 5.6, 4.4};

void ExpectInterval(const Interval& seen, const Interval& known) {
  EXPECT_NEAR(seen.low, known.low, 1e-8);
  EXPECT_NEAR(seen.estimate, known.estimate, 1e-8);
  EXPECT_NEAR(seen.high, known.high, 1e-8);
}

TEST(Summary, MatchesKnownAnswers) {
  EXPECT_DOUBLE_EQ(Mean(kFiveValues), 3.48);
  EXPECT_DOUBLE_EQ(StandardDeviation(kFiveValues), 1.5610893632332519);
  EXPECT_DOUBLE_EQ(Quantile(kFiveValues, 0), 1.9);
  EXPECT_DOUBLE_EQ(Quantile(kFiveValues, 0.1), 1.98);
  EXPECT_DOUBLE_EQ(Quantile(kFiveValues, 0.9), 5.12);
  EXPECT_DOUBLE_EQ(Quantile(kFiveValues, 1), 5.6);
  EXPECT_DOUBLE_EQ(Median(kFiveValues), 3.4);
  EXPECT_DOUBLE_EQ(Median(std::vector{4.0, 1.0, 2.0, 9.0}), 3);
}

TEST(Summary, OneValueIsItsOwnQuantileAndHasNoSpread) {
  EXPECT_EQ(Quantile(std::vector{7.0}, 0.99), 7);
  EXPECT_EQ(StandardDeviation(std::vector{7.0}), 0);
}

TEST(Interval, FewValuesGiveStudentsInterval) {
  ExpectInterval(IntervalOf(kFiveValues, 0.025), {1.5416515397, 3.48, 5.4183484603});
}

TEST(Interval, ThirteenValuesLoseTwoAtEachEnd) {
  const std::vector values = {0.3, -0.1, 0.25, 9.0, 0.12, 0.05, -4.0,
                              0.2, 0.18, 0.01, 0.4, -0.2, 0.09};
  ExpectInterval(IntervalOf(values, 0.025), {-0.0233493502, 0.1222222222, 0.2677937947});
}

TEST(Interval, RatiosGetNinetyNinePercent) {
  std::vector logs = {1.04, 1.06, 1.05, 1.07, 1.03};
  for (double& value : logs) value = std::log(value);
  ExpectInterval(RatioInterval(logs), {1.01784758, 1.04990475, 1.08297157});
}

TEST(Interval, OneValueBoundsNothing) {
  const Interval interval = IntervalOf(std::vector{2.0}, 0.05);
  EXPECT_EQ(interval.low, -INFINITY);
  EXPECT_EQ(interval.estimate, 2);
  EXPECT_EQ(interval.high, INFINITY);
}

TEST(StoredMargin, AllowsForNoiseYetCatchesADoubling) {
  for (const StoredSpread stored : {StoredSpread{0, 5}, {0.05, 5}, {0, 1}}) {
    EXPECT_GT(StoredLimit(stored, 0.03), 1.1);
    EXPECT_LT(StoredLimit(stored, 0.03), 2);
    EXPECT_GT(DriftLimit(stored), 1.1);
  }
}

TEST(StoredMargin, GrowsWithTheSpreadAndTheTolerance) {
  EXPECT_GT(StoredLimit({0.4, 5}, 0.03), StoredLimit({0.01, 5}, 0.03));
  EXPECT_GT(DriftLimit({0.4, 5}), DriftLimit({0.01, 5}));
  EXPECT_DOUBLE_EQ(StoredLimit({0.01, 5}, 0.5), 1.5 * StoredLimit({0.01, 5}, 0));
}

}  // namespace
}  // namespace peakgate
