#include "gate/limits/timing.h"

#include <gtest/gtest.h>

#include "client/fake_workload.h"
#include "gate/limits/rounds.h"
#include "subjects/gtest/quiet_figure.h"

namespace peakgate {
namespace {

struct TimedRun {
  Judged judged;
  double seconds = 0;
};

TimedRun RunTimeBelow(double call_seconds, double limit, std::optional<Seconds> setting = {}) {
  FakeClock clock;
  FakeWorkload work(clock, call_seconds);
  const Profile profile = work.TakeProfile();
  const Budget budget(clock, setting);
  return {MeasureTimeBelow(work, profile, Seconds(limit), budget), budget.Elapsed().count()};
}

TEST(TimeBelow, JudgesATwoNanosecondBody) {
  const TimedRun pass = RunTimeBelow(2e-9, 2.1e-9);
  EXPECT_EQ(pass.judged.decision, Decision::kWithin);
  EXPECT_NEAR(pass.judged.interval.estimate, 2e-9, 1e-11);
  EXPECT_LT(pass.seconds, 0.1);
  EXPECT_EQ(RunTimeBelow(2e-9, 1.9e-9, Seconds(0.2)).judged.decision, Decision::kBeyond);
}

TEST(TimeBelow, AnUnsetBudgetStretchesForATenSecondBody) {
  const TimedRun pass = RunTimeBelow(10, 11);
  EXPECT_EQ(pass.judged.decision, Decision::kWithin);
  EXPECT_EQ(pass.judged.rounds, 3U);
  const TimedRun failure = RunTimeBelow(10, 9);
  EXPECT_EQ(failure.judged.decision, Decision::kBeyond);
  EXPECT_EQ(failure.judged.rounds, 6U);
}

TEST(TimeBelow, ASetBudgetIsHard) {
  const TimedRun cut = RunTimeBelow(10, 9, Seconds(25));
  EXPECT_EQ(cut.judged.decision, Decision::kUnknown);
  EXPECT_EQ(cut.judged.rounds, 2U);
  EXPECT_LE(cut.seconds, 25);
  const TimedRun none = RunTimeBelow(10, 11, Seconds(5));
  EXPECT_EQ(none.judged.decision, Decision::kUnknown);
  EXPECT_EQ(none.judged.rounds, 0U);
}

TEST(Rounds, AnUndecidableSeriesEndsWithTheUsualBudget) {
  FakeClock clock;
  double value = 0.01;
  const Round round = [&](Seconds length) {
    clock.Advance(length.count());
    value = -value;
    return Excess{value, value};
  };
  EXPECT_EQ(RunRounds(round, Seconds(1e-6), Budget(clock, {})).decision, Decision::kUnknown);
  EXPECT_NEAR(clock.seconds(), 14.75, 0.25);
}

TEST(Rounds, ABurstOfNoiseIsNoFailure) {
  FakeClock clock;
  const Round round = [&](Seconds length) {
    clock.Advance(length.count());
    return clock.seconds() < 0.5 ? Excess{0.5, 0.5} : Excess{-0.1, -0.1};
  };
  EXPECT_EQ(RunRounds(round, Seconds(1e-6), Budget(clock, {})).decision, Decision::kWithin);
}

TEST(Rounds, ARangeAroundTheLimitWaitsForAQuietSpell) {
  for (const double quiet : {0.1, -0.1}) {
    FakeClock clock;
    const Round round = [&](Seconds length) {
      clock.Advance(length.count());
      return clock.seconds() < 5 ? Excess{-0.5, 0.5} : Excess{quiet, quiet};
    };
    EXPECT_EQ(RunRounds(round, Seconds(1e-6), Budget(clock, {})).decision,
              quiet > 0 ? Decision::kBeyond : Decision::kWithin);
    EXPECT_GT(clock.seconds(), 5);
  }
}

TEST(Speedup, IsJudgedPerItem) {
  FakeClock clock;
  FakeWorkload four_gpus(clock, 1e-3);
  FakeWorkload two_gpus(clock, 2e-3);
  const Contender fast{&four_gpus, four_gpus.TakeProfile(), 15.5};
  const Contender slow{&two_gpus, two_gpus.TakeProfile(), 17.6};
  const Judged judged = MeasureSpeedup(fast, slow, 1.7, Budget(clock, {}));
  EXPECT_EQ(judged.decision, Decision::kWithin);
  EXPECT_NEAR(judged.interval.estimate, 15.5 / 8.8, 1e-4);
  EXPECT_EQ(MeasureSpeedup(fast, slow, 1.9, Budget(clock, {})).decision, Decision::kBeyond);
}

TEST(Speedup, SchedulerInStepWithTheTurnsFavoursNeitherSide) {
  FakeClock clock;
  FakeWorkload first(clock, 1e-5);
  FakeWorkload second(clock, 1e-5);
  const Contender fast{&first, first.TakeProfile()};
  const Contender slow{&second, second.TakeProfile()};
  int slices = 0;
  first.options.body = second.options.body = [&](std::uint64_t calls) {
    const bool is_interrupted = calls > 90 && ++slices % 2 == 0;
    clock.Advance(calls * 1e-5 + (is_interrupted ? 0.01 : 0));
  };
  const Judged judged = MeasureSpeedup(fast, slow, 4, Budget(clock, {}));
  EXPECT_GT(slices, 10);
  EXPECT_EQ(judged.decision, Decision::kBeyond);
  EXPECT_NEAR(judged.interval.estimate, 1, 0.01);
}

TEST(QuietFigure, OutlastsABurstAndStopsOnceGoodEnough) {
  FakeClock clock;
  FakeWorkload work(clock, 0);
  work.options.body = [&](std::uint64_t calls) {
    clock.Advance(calls * (clock.seconds() < 1 ? 3e-4 : 1e-4));
  };
  const Profile profile = work.TakeProfile();
  EXPECT_NEAR(BestQuietFigure(work, profile, Seconds(1.5e-4), Budget(clock, {})).count(), 1e-4,
              1e-8);
  EXPECT_LT(clock.seconds(), 1.2);
  EXPECT_NEAR(BestQuietFigure(work, profile, Seconds(1e-5), Budget(clock, {})).count(), 1e-4, 1e-8);
  EXPECT_LT(clock.seconds(), 5);
}

}  // namespace
}  // namespace peakgate
