#include "commands/bisect/search.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

namespace peakgate::bisect {
namespace {

struct SimulatedLine {
  std::size_t last = 0;
  std::size_t first_slow = 0;
  std::set<std::size_t> broken;
  std::set<std::size_t> probed;

  Bracket Run(std::size_t max_probes = 1000) {
    const auto probe = [this](std::size_t position) {
      EXPECT_TRUE(position > 0 && position < last && probed.insert(position).second) << position;
      if (broken.contains(position)) return Speed::kUnknown;
      return position >= first_slow ? Speed::kSlow : Speed::kFast;
    };
    return Search(last, probe, max_probes);
  }
};

TEST(BisectSearch, FindsEveryCulpritInLogarithmicallyManyProbes) {
  for (std::size_t last = 1; last <= 70; ++last) {
    for (std::size_t culprit = 1; culprit <= last; ++culprit) {
      SimulatedLine line{last, culprit};
      const Bracket bracket = line.Run();
      ASSERT_EQ(bracket.slow, culprit);
      ASSERT_EQ(bracket.fast, culprit - 1);
      ASSERT_LE(line.probed.size(), std::ceil(std::log2(last))) << last << " " << culprit;
    }
  }
}

TEST(BisectSearch, BracketHoldsTheCulpritAndNothingThatCouldBeJudged) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    SimulatedLine line{.last = 1 + random() % 60};
    line.first_slow = 1 + random() % line.last;
    const std::size_t broken_percent = random() % 101;
    for (std::size_t i = 1; i < line.last; ++i) {
      if (random() % 100 < broken_percent) line.broken.insert(i);
    }
    const Bracket bracket = line.Run();
    ASSERT_LT(bracket.fast, line.first_slow) << trial;
    ASSERT_GE(bracket.slow, line.first_slow) << trial;
    ASSERT_FALSE(line.broken.contains(bracket.fast) || line.broken.contains(bracket.slow)) << trial;
    for (std::size_t i = bracket.fast + 1; i < bracket.slow; ++i) {
      ASSERT_TRUE(line.broken.contains(i)) << trial;
    }
  }
}

TEST(BisectSearch, LeavesALongBrokenRunWithoutWalkingIt) {
  SimulatedLine line{1000, 900};
  for (std::size_t i = 400; i < 700; ++i) line.broken.insert(i);
  EXPECT_EQ(line.Run().slow, 900U);
  EXPECT_LE(line.probed.size(), 12U);
}

TEST(BisectSearch, StopsAtTheLimitWithATrueBracket) {
  SimulatedLine line{1000, 333};
  const Bracket bracket = line.Run(2);
  EXPECT_EQ(line.probed.size(), 2U);
  EXPECT_EQ(bracket.fast, 250U);
  EXPECT_EQ(bracket.slow, 500U);
}

}  // namespace
}  // namespace peakgate::bisect
