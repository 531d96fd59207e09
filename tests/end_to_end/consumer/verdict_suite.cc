// Each test's suite says how ctest must show it. None has a baseline.

#include <peakgate/peakgate.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include "engine.h"
#include "second_thread.h"

namespace {

using peakgate::Workload;
using std::chrono::nanoseconds;
using std::chrono::seconds;

// A step takes about five cycles, so these counts are a few percent of any CPU's peaks.
Workload Spin(int steps = 2000) {
  return Workload([steps] { return EngineSpin(steps); })
      .Flops<double>(2.0 * steps)
      .Bytes(4.0 * steps);
}

constexpr double kEasyShare = 0.0005;
constexpr double kHardShare = 0.9;

TEST(Passed, PeakFlops) { EXPECT_PEAK_FLOPS(Spin(), kEasyShare); }
TEST(Passed, PeakBandwidth) { EXPECT_PEAK_BANDWIDTH(Spin(), kEasyShare); }
TEST(Passed, Roofline) { EXPECT_ROOFLINE(Spin(), kEasyShare); }
TEST(Passed, Speedup) { EXPECT_SPEEDUP(Spin(), Spin(20000), 3); }
TEST(Passed, TimeBelow) { EXPECT_TIME_BELOW(Spin(), seconds(1)); }
TEST(Passed, NoAllocations) { EXPECT_METRIC_AT_MOST(Spin(), peakgate::Metric::kAllocations, 0); }

TEST(Passed, AssertTwins) {
  ASSERT_PEAK_FLOPS(Spin().Name("flops"), kEasyShare);
  ASSERT_PEAK_BANDWIDTH(Spin().Name("bandwidth"), kEasyShare);
  ASSERT_ROOFLINE(Spin().Name("roofline"), kEasyShare);
  ASSERT_SPEEDUP(Spin().Name("fast"), Spin(20000).Name("slow"), 3);
  ASSERT_TIME_BELOW(Spin().Name("time"), seconds(1));
  std::puts("went on");
}

// Each fails twice: EXPECT_ goes on to its twin, and the twin ends the test.
TEST(Failed, PeakFlops) {
  EXPECT_PEAK_FLOPS(Spin().Name("expect"), kHardShare) << "note " << 42;
  ASSERT_PEAK_FLOPS(Spin().Name("assert"), kHardShare);
  std::puts("went on");
}

TEST(Failed, PeakBandwidth) {
  EXPECT_PEAK_BANDWIDTH(Spin().Name("expect"), kHardShare) << "note " << 42;
  ASSERT_PEAK_BANDWIDTH(Spin().Name("assert"), kHardShare);
  std::puts("went on");
}

TEST(Failed, Roofline) {
  EXPECT_ROOFLINE(Spin().Name("expect"), kHardShare) << "note " << 42;
  ASSERT_ROOFLINE(Spin().Name("assert"), kHardShare);
  std::puts("went on");
}

TEST(Failed, Speedup) {
  EXPECT_SPEEDUP(Spin().Name("expect"), Spin().Name("same"), 4) << "note " << 42;
  ASSERT_SPEEDUP(Spin().Name("assert"), Spin().Name("alike"), 4);
  std::puts("went on");
}

TEST(Failed, TimeBelow) {
  EXPECT_TIME_BELOW(Spin().Name("expect"), nanoseconds(10)) << "note " << 42;
  ASSERT_TIME_BELOW(Spin().Name("assert"), nanoseconds(10));
  std::puts("went on");
}

TEST(Failed, OverPeak) { EXPECT_PEAK_FLOPS(Spin().Flops<double>(1e9), kEasyShare); }

TEST(Failed, MoreCoresThanDeclared) {
  SecondThread second;
  const auto have_two_cores = [&] {
    const std::clock_t busy = std::clock();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < 50; ++call) second.SpinOnBoth();
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    return static_cast<double>(std::clock() - busy) / CLOCKS_PER_SEC > 1.7 * wall.count();
  };
  const bool before = have_two_cores();
  const auto both = Workload([&] { second.SpinOnBoth(); }).Threads(1);
  EXPECT_PEAK_FLOPS(Workload(both).Flops<double>(4.0 * SecondThread::kSteps), kEasyShare);
  if (before && have_two_cores()) std::puts("two cores were free");
}

TEST(Failed, Throws) {
  EXPECT_TIME_BELOW(Workload([] { throw std::runtime_error("out of cheese"); }), seconds(1));
}

TEST(Failed, EmptyBody) {
  EXPECT_TIME_BELOW(Workload([] {}), seconds(1));
}

TEST(Failed, PrintsSkipped) {
  std::puts("[  SKIPPED ] Failed.PrintsSkipped (0 ms)");
  ADD_FAILURE();
}

TEST(Failed, AfterOneNotJudged) {
  ASSERT_NO_REGRESSION(Spin());
  EXPECT_TIME_BELOW(Spin(), nanoseconds(10));
}

TEST(Failed, ExitsWithTheSkipCode) { std::_Exit(77); }

TEST(Failed, ExitsWithZero) { std::_Exit(0); }

TEST(Skipped, NoBaseline) { EXPECT_NO_REGRESSION(Spin()); }

TEST(Skipped, ByGoogleTest) { GTEST_SKIP() << "no licence"; }

}  // namespace
