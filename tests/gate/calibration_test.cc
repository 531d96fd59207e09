#include "gate/regression/calibration.h"

#include <gtest/gtest.h>

namespace peakgate {
namespace {

Resolution ResolutionWith(double deviation, int assertions = 1) {
  return ResolutionOf({deviation, Seconds(0.1)}, 0.03, Seconds(15), assertions);
}

TEST(Calibration, AQuietWorkloadPassesAtOnceAndResolvesHalfAPercent) {
  const Resolution resolution = ResolutionWith(0.001);
  EXPECT_DOUBLE_EQ(resolution.pass_time.value().count(), 0.5);
  EXPECT_DOUBLE_EQ(resolution.slowdown.value(), 0.035);
  EXPECT_EQ(resolution.least_tolerance, 0.005);
  EXPECT_GT(ResolutionWith(0.001, 1000).catch_time, resolution.catch_time);
}

TEST(Calibration, ANoisyWorkloadIsGivenAToleranceThatItCanKeep) {
  const Resolution resolution = ResolutionWith(0.1);
  EXPECT_EQ(resolution.pass_time, std::nullopt);
  EXPECT_EQ(resolution.least_tolerance, 0.1);
  EXPECT_DOUBLE_EQ(resolution.slowdown.value(), 0.10);
  EXPECT_EQ(ResolutionWith(5).least_tolerance, std::nullopt);
}

}  // namespace
}  // namespace peakgate
