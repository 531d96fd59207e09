// What is timed on a GPU, and what is refused, through each real back end.

#include "machine/gpu/on_stand_ins.h"

namespace peakgate {
namespace {

class Timing : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const Vendor vendor = host_.card().is_amd ? Vendor::kAmd : Vendor::kNvidia;
    if (!HasStandIn(vendor)) GTEST_SKIP() << "there is no toolkit for " << NameOf(vendor);
  }

  double SecondsOf(const std::string& test, const Variables& figures = {}) const {
    const FixtureRun run = host_.RunFixture(test, figures);
    EXPECT_TRUE(Says(run, "pass"));
    return ByName(run.result().figures).at("seconds");
  }

  StandInHost host_{DatasheetGpu(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(BothVendors, Timing, testing::Values("H100", "Instinct MI300X"));

TEST_P(Timing, KernelShorterThanItsLaunchIsTimedWithoutGaps) {
  host_.simulation().launch_seconds = 10e-6;
  EXPECT_NEAR(SecondsOf("Gpu.Time", {{"FIXTURE_KERNEL_SECONDS", "2e-6"}}), 2e-6, 0.1e-6);
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.Time", {{"FIXTURE_LIMIT_SECONDS", "0.0009"}}),
                   "fail: Gpu.Time takes 1.00 ms a call"));
}

TEST_P(Timing, WholeStepIncludesTheHostAndWaitsForTheDevice) {
  EXPECT_NEAR(SecondsOf("Gpu.WallTime",
                        {{"FIXTURE_HOST_SECONDS", "0.03"}, {"FIXTURE_KERNEL_SECONDS", "0.02"}}),
              0.05, 0.005);
}

TEST_P(Timing, BodyThatWaitsOrFillsTheQueueIsNotStuckBehindTheGate) {
  EXPECT_NEAR(SecondsOf("Gpu.Waits", {{"FIXTURE_KERNEL_SECONDS", "0.02"}}), 0.02, 0.002);
  EXPECT_NEAR(SecondsOf("Gpu.ManyLaunches", {{"FIXTURE_KERNEL_SECONDS", "50e-6"}}), 0.15, 0.015);
}

TEST_P(Timing, ResetAndCacheFlushComeBeforeEachCallUntimed) {
  host_.card().cold_slowdown = 3;
  EXPECT_NEAR(SecondsOf("Gpu.Reset"), 1e-3, 1e-5);
  EXPECT_NEAR(SecondsOf("Gpu.Cold"), 3e-3, 1e-5);
}

TEST_P(Timing, WorkThatTheStreamWouldHideIsRefused) {
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.OtherStream", {{"FIXTURE_KERNEL_SECONDS", "0.1"}}),
                   "fail: *outside the workload's Stream()"));
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.Nothing"), "fail: *no work on the workload's Stream()"));
}

TEST_P(Timing, WorkloadThatForgotOnIsRefusedUnlessItWaitsOrMeansTheLaunch) {
  for (const char* is_default : {"0", "1"}) {
    for (const char* seconds : {"40e-6", "1e-3"}) {
      EXPECT_TRUE(Says(host_.RunFixture("Gpu.WithoutOn", {{"FIXTURE_DEFAULT_STREAM", is_default},
                                                          {"FIXTURE_KERNEL_SECONDS", seconds}}),
                       "fail: *still pending*On(peakgate::Gpu(0))*HostOnly()"))
          << is_default << " " << seconds;
    }
  }
  Variables figures = {{"FIXTURE_KERNEL_SECONDS", "40e-6"}, {"FIXTURE_FIRST_CALL_SECONDS", "0.01"}};
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.WithoutOn", figures), "fail: *still pending*"));
  figures = {{"FIXTURE_KERNEL_SECONDS", "0.02"}, {"FIXTURE_WAITS", "1"}};
  EXPECT_NEAR(SecondsOf("Gpu.WithoutOn", figures), 0.02, 0.002);
  figures = {{"FIXTURE_KERNEL_SECONDS", "0.005"}, {"FIXTURE_HOST_ONLY", "1"}};
  EXPECT_LT(SecondsOf("Gpu.WithoutOn", figures), 0.001);
}

TEST_P(Timing, AsynchronousErrorsAndFailedLaunchesFail) {
  host_.card().kernel_error = 700;
  for (const char* test : {"Gpu.Time", "Gpu.WallTime"}) {
    EXPECT_TRUE(Says(host_.RunFixture(test), "fail: *while running the workload: error 700"));
  }
  host_.card().kernel_error = 0;
  host_.card().launch_error = 209;
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.Time"), "fail: *while running the workload: error 209"));
  EXPECT_TRUE(Says(host_.RunFixture("Gpu.WithoutOn", {{"FIXTURE_HOST_ONLY", "1"}}),
                   "fail: *while running the workload: error 209"));
}

TEST_P(Timing, SlowEarlyCallDoesNotUseUpTheWarmUp) {
  host_.card().idle_slowdown = 3;
  for (const char* call : {"1", "2"}) {
    const FixtureRun run = host_.RunFixture("Gpu.SlowStart", {{"FIXTURE_SLOW_CALL", call}});
    EXPECT_EQ(run.code, 0) << run.text;
    EXPECT_THAT(run.text, testing::HasSubstr("[       OK ] Gpu.SlowStart"));
  }
}

using LibraryWithOwnRuntime = OnCuda;

TEST_F(LibraryWithOwnRuntime, FailedLaunchFailsButAnEarlierOrHarmlessErrorDoesNot) {
  const StandInHost host(DatasheetGpu("H100"));
  for (const char* host_only : {"0", "1"}) {
    Variables figures = {{"FIXTURE_HOST_ONLY", host_only}, {"FIXTURE_ERROR", "9"}};
    EXPECT_TRUE(Says(host.RunFixture("Gpu.Library", figures),
                     "fail: *while running the workload in *libstand_in_library.so: error 9"));
    figures["FIXTURE_EARLIER_ERROR"] = "1";
    for (const char* harmless : {"0", "600"}) {
      figures["FIXTURE_ERROR"] = harmless;
      EXPECT_TRUE(Says(host.RunFixture("Gpu.Library", figures), "pass"));
    }
  }
}

}  // namespace
}  // namespace peakgate
