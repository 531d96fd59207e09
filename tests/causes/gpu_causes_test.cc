// The GPU findings, through real assertions over stand-ins for the vendors' libraries.

#include "causes/failures.h"
#include "end_to_end/consumer.h"
#include "machine/cpu/facts.h"
#include "machine/gpu/stand_ins/stand_in_host.h"
#include "support/busy_threads.h"

namespace peakgate {
namespace {

class GpuCauses : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasStandIn(Vendor::kNvidia)) GTEST_SKIP() << "no CUDA toolkit";
  }

  // A card that copies at a third of its healthy rates.
  static Result RunSlow(const GpuDevice& gpu, const std::string& test) {
    const StandInHost host(gpu);
    host.card().copy_rate /= 3;
    host.card().to_device_rate /= 3;
    return host.RunFixture(test).result();
  }

  GpuDevice& t4() { return t4_; }

 private:
  GpuDevice t4_ = DatasheetGpu("Tesla T4");
};

TEST_F(GpuCauses, SlowCardWithNothingWrongToSeeHasNone) {
  EXPECT_TRUE(FailsHealthy(RunSlow(t4(), "Gpu.Copy")));
  EXPECT_TRUE(FailsHealthy(RunSlow(t4(), "Gpu.ToDevice")));
}

TEST_F(GpuCauses, ClocksBearOnACopyAndTheLinkOnATransfer) {
  GpuState& loaded = t4().under_load.value();
  loaded.memory_clock_mhz = 405;
  loaded.link.width = 4;
  const Result copy = RunSlow(t4(), "Gpu.Copy");
  EXPECT_TRUE(FailsWith(copy, "gpu-throttled", {"memory at 405"}));
  EXPECT_FALSE(Finds(copy, "pcie-degraded"));
  const Result transfer = RunSlow(t4(), "Gpu.ToDevice");
  EXPECT_TRUE(FailsWith(transfer, "pcie-degraded", {"x4*x16"}));
  EXPECT_FALSE(Finds(transfer, "gpu-throttled"));
}

TEST_F(GpuCauses, MemoryThatNoProcessHolds) {
  t4().before.memory_used_bytes = 318 << 20;
  EXPECT_TRUE(FailsWith(RunSlow(t4(), "Gpu.Copy"), "gpu-occupied", {"318 MiB"}));
}

TEST_F(GpuCauses, KernelWithNoCodeForTheCard) {
  const StandInHost host(t4());
  host.card().launch_error = 209;
  EXPECT_TRUE(FailsWith(host.RunFixture("Gpu.Time").result(), "gpu-arch-mismatch", {"sm_75"}));
}

TEST_F(GpuCauses, IdleGpuBesideSaturatedCpus) {
  if (HostMachine().usable_cores < 2) GTEST_SKIP() << "one core";
  const ScopedAffinity two_cpus(FirstCpus(2));
  const BusyThreads neighbours(2);
  t4().under_load.value().utilization = 0.06;
  const FixtureRun run = StandInHost(t4()).RunFixture(
      "Gpu.Busy", {{"FIXTURE_SPIN", "1"}, {"FIXTURE_HOST_SECONDS", "0.02"}});
  EXPECT_TRUE(FailsWith(run.result(), "host-bound"));
}

TEST_F(GpuCauses, SkipAndTheFailureThatItBecomesSayWhy) {
  const StandInHost host(t4());
  Variables hidden = {{"CUDA_VISIBLE_DEVICES", ""}};
  for (const char* test : {"Gpu.Copy", "Gpus.NotRequired"}) {
    const FixtureRun run = host.RunFixture(test, hidden);
    EXPECT_EQ(run.result().verdict, Verdict::kSkipped);
    EXPECT_TRUE(Ended({run.code, run.text}, 0,
                      {"cause*CUDA_VISIBLE_DEVICES*[gpu-unavailable]", "fix*unset CUDA_VISIBLE"}));
  }
  hidden["PEAKGATE_FAIL_ON"] = "missing-device";
  EXPECT_TRUE(FailsWith(host.RunFixture("Gpu.Copy", hidden).result(), "gpu-unavailable"));
}

}  // namespace
}  // namespace peakgate
