#include "gate/limits/peak_share.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "client/fake_workload.h"

namespace peakgate {
namespace {

class FakeProbe final : public Probe {
 public:
  FakeProbe(FakeClock& clock, std::function<double()> rate)
      : clock_(&clock), rate_(std::move(rate)) {}

  ProbeReading Run(Seconds duration) override {
    clock_->Advance(duration.count());
    return {rate_(), reached_share * rate_(), starved};
  }
  std::string Describe() const override { return "fake"; }

  double reached_share = 1;
  double starved = 0;

 private:
  FakeClock* clock_;
  std::function<double()> rate_;
};

// A call takes 1 ms, so 1e8 FLOP in it would be the peak.
struct PeakShareTest : testing::Test {
  PeakShare Judge(const std::vector<Roof>& roofs, double required) {
    PeakEntrant entrant = EntrantOf(work, work.TakeProfile());
    entrant.is_one_thread = is_one_thread;
    return MeasurePeakShare(entrant, roofs, required, Budget(clock, {}));
  }

  bool is_one_thread = true;
  FakeClock clock;
  FakeWorkload work{clock, 1e-3};
  FakeProbe compute{clock, [] { return 1e11; }};
};

TEST_F(PeakShareTest, IsJudgedAgainstTheRequiredShare) {
  const PeakShare peak = Judge({{0.85e8, &compute}}, 0.8);
  EXPECT_EQ(peak.decision, Decision::kWithin);
  EXPECT_NEAR(peak.share.estimate, 0.85, 1e-4);
  EXPECT_NEAR(peak.time.count(), 1e-3, 1e-8);
  EXPECT_EQ(peak.peaks, std::vector{1e11});
  EXPECT_EQ(Judge({{0.85e8, &compute}}, 0.9).decision, Decision::kBeyond);
}

TEST_F(PeakShareTest, ADriftingClockMovesTheProbeAndTheWorkloadAlike) {
  const auto speed = [&] { return 0.5 + 0.5 * std::exp(-2 * clock.seconds()); };
  FakeProbe drifting(clock, [&] { return 1e11 * speed(); });
  work.options.body = [&](std::uint64_t calls) { clock.Advance(calls * 1e-3 / speed()); };
  EXPECT_EQ(Judge({{0.85e8, &drifting}}, 0.83).decision, Decision::kWithin);
  const PeakShare peak = Judge({{0.85e8, &drifting}}, 0.87);
  EXPECT_EQ(peak.decision, Decision::kBeyond);
  EXPECT_NEAR(peak.share.estimate, 0.85, 0.005);
  EXPECT_LT(speed(), 0.6);
}

TEST_F(PeakShareTest, EveryStallCounts) {
  for (const int period : {2, 3, 4, 7, 40}) {
    int call = 0;
    // The mean is 2 ms.
    work.options.body = [&](std::uint64_t calls) {
      for (; calls > 0; --calls) clock.Advance(1e-3 * (++call % period == 0 ? period + 1 : 1));
    };
    EXPECT_EQ(Judge({{0.9e8, &compute}}, 0.7).decision, Decision::kBeyond) << period;
    EXPECT_EQ(Judge({{0.9e8, &compute}}, 0.3).decision, Decision::kWithin) << period;
  }
}

TEST_F(PeakShareTest, ASharedCoreLeavesOpenWhatItCouldDecide) {
  compute.reached_share = 0.5;
  EXPECT_EQ(Judge({{0.3e8, &compute}}, 0.25).decision, Decision::kWithin);
  const PeakShare open = Judge({{0.3e8, &compute}}, 0.45);
  EXPECT_EQ(open.decision, Decision::kUnknown);
  EXPECT_NEAR(open.share_at_best, 0.6, 1e-3);
  EXPECT_EQ(Judge({{0.3e8, &compute}}, 0.65).decision, Decision::kBeyond);
  EXPECT_FALSE(Judge({{1e8, &compute}}, 0.5).implausible);
}

TEST_F(PeakShareTest, StarvedThreadsCanPassAndCannotFail) {
  compute.starved = 0.5;
  EXPECT_EQ(Judge({{0.3e8, &compute}}, 0.45).decision, Decision::kBeyond);
  is_one_thread = false;
  EXPECT_EQ(Judge({{0.3e8, &compute}}, 0.45).decision, Decision::kUnknown);
  EXPECT_EQ(Judge({{0.3e8, &compute}}, 0.25).decision, Decision::kWithin);
}

TEST_F(PeakShareTest, TheRooflineTakesTheLowerRoof) {
  FakeProbe bandwidth(clock, [] { return 1e10; });
  const PeakShare streaming = Judge({{0.1e8, &compute}, {0.9e7, &bandwidth}}, 0.8);
  EXPECT_EQ(streaming.lowest_roof, 1U);
  EXPECT_NEAR(streaming.share.estimate, 0.9, 1e-4);
  const PeakShare computing = Judge({{0.6e8, &compute}, {0.1e7, &bandwidth}}, 0.8);
  EXPECT_EQ(computing.lowest_roof, 0U);
  EXPECT_NEAR(computing.share.estimate, 0.6, 1e-4);
}

TEST_F(PeakShareTest, OnlyAShareWellOverThePeakIsImplausible) {
  EXPECT_FALSE(Judge({{1.05e8, &compute}}, 0.8).implausible);
  EXPECT_TRUE(Judge({{2e8, &compute}}, 0.8).implausible);
}

TEST_F(PeakShareTest, AProbeThatIsDisturbedAtFirstDoesNotMakeAShareImplausible) {
  FakeProbe disturbed(clock, [&] { return clock.seconds() < 0.4 ? 0.4e11 : 1e11; });
  EXPECT_FALSE(Judge({{0.9e8, &disturbed}}, 0.8).implausible);
}

TEST_F(PeakShareTest, ABudgetWithNoRoomForARoundJudgesNothing) {
  const PeakShare peak =
      MeasurePeakShare(EntrantOf(work, work.TakeProfile()), std::vector<Roof>{{1e8, &compute}}, 0.8,
                       Budget(clock, Seconds(0.001)));
  EXPECT_EQ(peak.decision, Decision::kUnknown);
  EXPECT_EQ(peak.rounds, 0U);
}

}  // namespace
}  // namespace peakgate
