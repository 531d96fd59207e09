#include "client/sampler.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "client/description.h"
#include "client/fake_workload.h"
#include "runner/session/judge.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

TEST(Sampler, TakesOffTheCostOfTheClock) {
  FakeClock clock;
  FakeWorkload work(clock, 100e-9);
  EXPECT_NEAR(work.sampler.MeanOf(1), 100e-9, 1e-9);
}

TEST(Sampler, ResetComesBeforeEachCallAndIsNotTimed) {
  FakeClock clock;
  FakeWorkload work(clock, 0);
  std::string events;
  work.options.reset = [&](std::uint64_t calls) {
    events.append(calls, 'r');
    clock.Advance(1);
  };
  work.options.body = [&](std::uint64_t calls) {
    events.append(calls, 'b');
    clock.Advance(calls * 1e-3);
  };
  EXPECT_NEAR(work.sampler.Sample({.lead_in = 1, .calls = 2}), 1e-3, 1e-8);
  EXPECT_EQ(events, "rbrbrb");

  const Profile profile = work.TakeProfile();
  EXPECT_NEAR(profile.time.count(), 1e-3, 1e-8);
  EXPECT_NEAR(profile.cost.count(), 1.001, 1e-6);
  EXPECT_EQ(events.find("bb"), std::string::npos);
}

TEST(Sampler, TheLeadInIsNotTimed) {
  FakeClock clock;
  FakeWorkload work(clock, 0);
  double cold_seconds = 1;
  work.options.body = [&](std::uint64_t calls) {
    clock.Advance(std::exchange(cold_seconds, 0) + calls * 1e-3);
  };
  EXPECT_NEAR(work.sampler.Sample({.lead_in = 1, .calls = 4}), 1e-3, 1e-8);
}

TEST(Sampler, APercentileSeesTheSlowCalls) {
  FakeClock clock;
  FakeWorkload work(clock, 0);
  int made = 0;
  work.options.body = [&](std::uint64_t calls) {
    for (; calls != 0; --calls) clock.Advance(++made % 20 == 0 ? 1e-3 : 1e-6);
  };
  work.options.percentile = 99;
  EXPECT_NEAR(work.sampler.Sample({.calls = 200}), 1e-3, 1e-8);
  work.options.percentile = 0.9;
  EXPECT_NEAR(work.sampler.Sample({.calls = 200}), 1e-6, 1e-8);
}

TEST(Sampler, ASliceHasAtLeastOneCallAndTwoBeyondItsPercentile) {
  EXPECT_EQ(CallsFor(Seconds(1e-3), Seconds(2e-9)), 500000U);
  EXPECT_EQ(CallsFor(Seconds(1e-3), Seconds(10)), 1U);
  EXPECT_EQ(CallsFor(Seconds(1e-3), Seconds(10), 0.99), 200U);
  EXPECT_EQ(CallsFor(Seconds(1e-3), Seconds(10), 0.1), 20U);
}

TEST(Profile, FindsTheTimeOfShortAndLongCalls) {
  for (const double seconds : {2e-9, 1e-6, 1e-3, 10.0}) {
    FakeClock clock;
    const Profile profile = FakeWorkload(clock, seconds).TakeProfile();
    EXPECT_NEAR(profile.time.count() / seconds, 1, 1e-3);
    EXPECT_FALSE(profile.does_nothing) << seconds;
    EXPECT_LT(clock.seconds(), 0.03 + 2 * seconds);
  }
}

TEST(Profile, ALongFirstCallNeedNotBeRepeated) {
  FakeClock clock;
  FakeWorkload work(clock, 10);
  const Profile profile = ProfileWorkload(work.sampler, {.longest_repeated_call = Seconds(1)});
  EXPECT_NEAR(profile.time.count(), 10, 1e-6);
  EXPECT_LT(clock.seconds(), 11);
}

TEST(Profile, NoticesAnEmptyBodyWithAndWithoutReset) {
  FakeClock clock;
  FakeWorkload work(clock, 0.3e-9);
  work.options.empty_body = work.options.body;
  EXPECT_TRUE(work.TakeProfile().does_nothing);
  work.options.reset = [&](std::uint64_t) { clock.Advance(1e-5); };
  EXPECT_TRUE(work.TakeProfile().does_nothing);
  work.options.body = [&](std::uint64_t calls) { clock.Advance(calls * 10e-9); };
  EXPECT_FALSE(work.TakeProfile().does_nothing);
}

TEST(Profile, NoticesAnEmptyBodyThatColdCachesMakeSlow) {
  FakeClock clock;
  FakeWorkload work(clock, 0.3e-9);
  work.options.cold_cache = true;
  work.options.empty_body = work.options.body;
  // Each timed call follows an eviction, and misses the caches for a microsecond.
  work.options.body = [&](std::uint64_t calls) {
    clock.Advance(calls == 1 ? 1e-6 : calls * 0.3e-9);
  };
  EXPECT_TRUE(ProfileWorkload(work.sampler, {.longest_repeated_call = Seconds(0)}).does_nothing);
}

Workload AnyWorkload() {
  return Workload([] {});
}

std::string FaultOf(const Workload& workload) {
  return ErrorTextOf([&] {
    CheckDescription(workload.description());
    CheckNameAndTolerance(workload.description());
  });
}

TEST(Description, AValueThatCannotBeMeantNamesItsOption) {
  EXPECT_EQ(FaultOf(AnyWorkload().Flops<float>(1).Name("größe 1").Percentile(99.9)), "(no error)");
  EXPECT_TRUE(FaultOf(AnyWorkload().Flops<double>(-5)).starts_with("Flops(-5)"));
  EXPECT_TRUE(FaultOf(AnyWorkload().Bytes(NAN)).starts_with("Bytes("));
  EXPECT_TRUE(FaultOf(AnyWorkload().WorkingSet(0)).starts_with("WorkingSet(0)"));
  EXPECT_TRUE(FaultOf(AnyWorkload().Items(INFINITY)).starts_with("Items("));
  EXPECT_TRUE(FaultOf(AnyWorkload().Threads(0)).starts_with("Threads(0)"));
  EXPECT_TRUE(FaultOf(AnyWorkload().Tolerance(-1)).starts_with("Tolerance("));
  for (const double p : {0.0, 1.0, 100.0, 99.99999999999, 1e-12}) {
    EXPECT_TRUE(FaultOf(AnyWorkload().Percentile(p)).starts_with("Percentile(")) << p;
  }
  for (const std::string& name : {std::string("a\nb"), {"\xff"}, std::string(201, 'x')}) {
    EXPECT_TRUE(FaultOf(AnyWorkload().Name(name)).starts_with("Name("));
  }
}

TEST(Description, BothSpellingsOfAPercentileAreEqual) {
  EXPECT_EQ(PercentileOf(AnyWorkload().Percentile(99.9).description()), 0.999);
  EXPECT_EQ(PercentileOf(AnyWorkload().Percentile(0.999).description()), 0.999);
}

}  // namespace
}  // namespace peakgate
