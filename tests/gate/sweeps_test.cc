#include "gate/limits/sweeps.h"

#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <map>

#include "client/fake_workload.h"
#include "gate/limits/growth.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using CostOfSize = std::function<double(double)>;

class FakeSweep {
 public:
  FakeSweep(const std::vector<std::int64_t>& sizes, const CostOfSize& nanoseconds) {
    for (const std::int64_t size : sizes) {
      FakeWorkload& workload = workloads_.emplace_back(clock_, 1e-9 * nanoseconds(size));
      workload.options.size = size;
      workload.options.items = size;
      live_.push_back(&workload);
    }
  }

  // Without `instructions`, they cannot be counted.
  Decision Grows(Complexity complexity, const CostOfSize& instructions = {}) {
    const auto count = [&](std::size_t i) {
      return instructions ? Counts{.instructions = instructions(*workloads_[i].options.size)}
                          : Counts{.why_not = "no"};
    };
    return MeasureComplexity(live_, complexity, count, Budget(clock_, {})).decision;
  }
  LimitEvidence Cliffs(double factor) { return MeasureCliffs(live_, factor, Budget(clock_, {})); }
  Description& First() { return workloads_.front().options; }

 private:
  FakeClock clock_;
  std::deque<FakeWorkload> workloads_;
  std::vector<LiveWorkload*> live_;
};

std::vector<std::int64_t> FourSizes() { return {1 << 10, 1 << 12, 1 << 14, 1 << 16}; }
double Linear(double n) { return 20 * n; }

TEST(Sweeps, EachComplexityAdmitsItselfAndNotTheNext) {
  for (int i = 0; i <= static_cast<int>(Complexity::kCubic); ++i) {
    const auto complexity = static_cast<Complexity>(i);
    const CostOfSize cost = [&](double n) {
      return 1e4 * AllowedGrowth(complexity, 4, static_cast<std::int64_t>(n));
    };
    FakeSweep sweep({4, 16, 32, 64}, cost);
    EXPECT_EQ(sweep.Grows(complexity, cost), Decision::kWithin) << i;
    if (i == 0) continue;
    EXPECT_EQ(sweep.Grows(static_cast<Complexity>(i - 1), cost), Decision::kBeyond) << i;
  }
}

TEST(Sweeps, LeavingACacheIsNoHigherComplexity) {
  const std::map<double, double> latency = {
      {1 << 10, 1}, {1 << 12, 1}, {1 << 14, 4}, {1 << 16, 30}};
  FakeSweep sweep(FourSizes(), [&](double n) { return 10 * n * latency.at(n); });
  EXPECT_EQ(sweep.Grows(Complexity::kLinear, Linear), Decision::kWithin);
  EXPECT_EQ(sweep.Grows(Complexity::kLinear), Decision::kUnknown);
}

TEST(Sweeps, AFastPathForSmallSizesIsNoHigherComplexity) {
  const CostOfSize cost = [](double n) { return n < 2000 ? Linear(n) : 5 * Linear(n); };
  EXPECT_EQ(FakeSweep(FourSizes(), cost).Grows(Complexity::kLinear, cost), Decision::kWithin);
}

TEST(Sweeps, QuadraticTimeFailsAlsoWhereNoCountShowsIt) {
  FakeSweep sweep(FourSizes(), [](double n) { return n * n / 100; });
  EXPECT_EQ(sweep.Grows(Complexity::kLinear), Decision::kBeyond);
  EXPECT_EQ(sweep.Grows(Complexity::kLinear, Linear), Decision::kBeyond);
}

TEST(Sweeps, SizesThatAllDoTheSameWorkAreNoPass) {
  FakeSweep sweep(FourSizes(), [](double /*n*/) { return 1e5; });
  EXPECT_EQ(sweep.Grows(Complexity::kLinear), Decision::kUnknown);
  EXPECT_EQ(sweep.Grows(Complexity::kConstant), Decision::kWithin);
}

TEST(Sweeps, ACliffCountsInBothDirections) {
  for (const double below : {3.0, 1 / 3.0}) {
    FakeSweep sweep({16, 63, 64, 256}, [&](double n) { return 1000 * n * (n < 64 ? below : 1); });
    const LimitEvidence cliff = sweep.Cliffs(1.5);
    EXPECT_EQ(cliff.decision, Decision::kBeyond);
    EXPECT_NEAR(cliff.value.estimate, 3, 0.01);
    EXPECT_EQ(cliff.sweep->points[cliff.sweep->to].workload.size, below > 1 ? 63 : 64);
    EXPECT_EQ(sweep.Cliffs(3.2).decision, Decision::kWithin);
  }
}

TEST(Sweeps, AShapeIsTakenFromSizesThatLieApart) {
  EXPECT_THAT(SpreadSizes(FourSizes()), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(SpreadSizes(std::vector<std::int64_t>{1, 2, 4, 8, 16, 32, 63, 64}),
              ElementsAre(0, 2, 4, 7));
  EXPECT_THAT(SpreadSizes(std::vector<std::int64_t>{100, 200, 400}), ElementsAre(0, 1, 2));
}

TEST(Sweeps, WhatCannotBeJudgedIsAnError) {
  FakeSweep close({63, 64, 65, 128}, Linear);
  EXPECT_THAT(ErrorTextOf([&] { close.Grows(Complexity::kLinear); }), HasSubstr("three sizes"));
  EXPECT_THAT(ErrorTextOf([&] { close.Cliffs(0.5); }), HasSubstr("above 1"));
  close.First().items.reset();
  EXPECT_THAT(ErrorTextOf([&] { close.Cliffs(2); }), HasSubstr("Items(n)"));

  const auto make = [](std::int64_t /*size*/) { return Workload([] {}).Name("a b"); };
  EXPECT_THAT(Sweep({8}, make).fault(), HasSubstr("2 to 256 sizes, not 1"));
  EXPECT_THAT(Sweep({0, 8}, make).fault(), HasSubstr("at least 1"));
  EXPECT_THAT(Sweep({8, 16, 16}, make).fault(), HasSubstr("16 follows 16"));
  const Description last = Sweep({8, 16}, make).workloads().back().description();
  EXPECT_EQ(last.name, "a b n=16");
  EXPECT_EQ(NameWithoutSize(last), "a b");
}

}  // namespace
}  // namespace peakgate
