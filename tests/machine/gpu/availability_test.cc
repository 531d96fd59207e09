// GPUs that are missing, hidden or held.

#include "client/description.h"
#include "client/runtime_devices.h"
#include "machine/gpu/on_stand_ins.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

// On the vendors' own libraries. The variable gives the same verdicts on a host that has a GPU.
TEST(RealRuntimes, WithNoGpuEveryGpuTestIsASkipThatSaysWhyAndTheCpusStillRuns) {
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd}) {
    if (!HasStandIn(vendor)) continue;
    // What a vendor's library leaks is not for this test to judge.
    const FixtureRun run =
        RunGpuFixture(vendor, "-Cpu.Recorded",
                      {{"CUDA_VISIBLE_DEVICES", "-1"}, {"LSAN_OPTIONS", "detect_leaks=0"}});
    EXPECT_EQ(run.code, 0) << run.text;
    EXPECT_GT(run.results.size(), 20U);
    const bool has_driver = fs::exists(vendor == Vendor::kAmd ? "/dev/kfd" : "/dev/nvidiactl");
    for (const Result& result : run.results) {
      const bool on_cpu = result.test == "Cpu.Untouched";
      EXPECT_EQ(result.verdict, on_cpu ? Verdict::kPass : Verdict::kSkipped) << MessageOf(result);
      if (on_cpu) continue;
      EXPECT_THAT(result.summary,
                  testing::HasSubstr(has_driver ? "CUDA_VISIBLE_DEVICES" : "driver"));
    }
  }
}

TEST(Placement, ProgramWithoutABackEndIsToldWhatToLink) {
  EXPECT_THAT(ErrorTextOf([] { RuntimeDevicesOf({Gpu(0)}); }),
              testing::HasSubstr("peakgate::cuda"));
  EXPECT_THROW(RuntimeDevicesOf({}), GpuUnavailable) << "as from On(Gpus())";
}

TEST(Placement, OptionsThatCannotBeMeantAreNamed) {
  const auto error_of = [](const Workload& workload) {
    return ErrorTextOf([&] { CheckDescription(workload.description()); });
  };
  const auto body = [] {};
  EXPECT_THAT(error_of(Workload(body).Stream(nullptr)), testing::HasSubstr("On(gpu)"));
  EXPECT_THAT(error_of(Workload(body).Bytes(1, Level::kHostLink)), testing::HasSubstr("On(gpu)"));
  EXPECT_THAT(error_of(Workload(body).On(Gpu(0)).HostOnly()), testing::HasSubstr("keep one"));
  EXPECT_THAT(error_of(Workload(body).On(Gpu(0)).HostTolerance(1)),
              testing::HasSubstr("needs Stream()"));
  EXPECT_THAT(error_of(Workload(body).HostTolerance(-1)), testing::HasSubstr("HostTolerance("));
  EXPECT_THAT(error_of(Workload(body).On(Gpu(-1))), testing::HasSubstr("count from 0"));
  EXPECT_THAT(error_of(Workload(body).On({Gpu(1), Gpu(1)})), testing::HasSubstr("GPU 1 twice"));
}

TEST_F(OnCuda, EmptyVisibilityVariableIsASkipThatNamesIt) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  for (const char* test : {"Gpu.Copy", "Gpus.NotRequired"}) {
    const FixtureRun run = host.RunFixture(test, {{"CUDA_VISIBLE_DEVICES", ""}});
    EXPECT_TRUE(Says(run, "skipped: *CUDA_VISIBLE_DEVICES=\"\" hides every GPU"));
    EXPECT_THAT(run.text, testing::HasSubstr("[  SKIPPED ] 1 test"));
    EXPECT_TRUE(Says(host.RunFixture(test, {{"CUDA_VISIBLE_DEVICES", ""},
                                            {"PEAKGATE_FAIL_ON", "missing-device"}}),
                     "fail: *hides every GPU*PEAKGATE_FAIL_ON makes \"missing-device\" a failure"));
  }
  EXPECT_TRUE(
      Says(host.RunFixture("Gpu.Copy", {{"CUDA_VISIBLE_DEVICES", ""}, {"PEAKGATE_STRICT", "1"}}),
           "fail"));
}

TEST_F(OnHip, EmptyVisibilityVariableIsASkipThoughTheRuntimeOffersEveryGpu) {
  const StandInHost host(DatasheetGpu("Instinct MI250X"));
  for (const std::string variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    EXPECT_TRUE(Says(host.RunFixture("Gpu.Copy", {{variable, ""}}),
                     "skipped: *" + variable + "=\"\" hides every GPU"));
  }
  EXPECT_EQ(host.card().contexts_made, 0);
}

void ExpectOnlyTheSecondCardIsUsed(const char* name, const char* variable) {
  GpuFacts facts = HostWith({DatasheetGpu(name), DatasheetGpu(name), DatasheetGpu(name)});
  facts.devices[1].under_load->clock_mhz = 777;
  const StandInHost host(facts);
  const FixtureRun run = host.RunFixture("Gpu.Copy", {{variable, "1"}});
  EXPECT_TRUE(Says(run, "pass: *GPU 0: *0000:4b:00.0"));
  EXPECT_EQ(run.kept.at(0).devices.at(0).under_load.value().clock_mhz, 777);
  EXPECT_TRUE(Says(host.RunFixture("Gpus.Scaling", {{variable, "1"}}),
                   std::string("skipped: *needs GPU 3*") + variable + "=\"1\" leaves only 1 GPU"));
  EXPECT_EQ(host.card(0).contexts_made + host.card(2).contexts_made, 0);
}

TEST_F(OnCuda, StateIsReadFromTheCardThatTheVariableChose) {
  ExpectOnlyTheSecondCardIsUsed("Tesla T4", "CUDA_VISIBLE_DEVICES");
}

TEST_F(OnHip, StateIsReadFromTheCardThatTheVariableChose) {
  ExpectOnlyTheSecondCardIsUsed("Instinct MI100", "HIP_VISIBLE_DEVICES");
  ExpectOnlyTheSecondCardIsUsed("Instinct MI100", "ROCR_VISIBLE_DEVICES");
}

TEST_F(OnCuda, WorkloadOnTheSecondGpuMakesNoContextOnTheFirst) {
  const StandInHost host(DatasheetGpu("L4"), 2);
  EXPECT_TRUE(Says(host.RunFixture("Gpus.NotRequired",
                                   {{"FIXTURE_GPU", "1"}, {"FIXTURE_KERNEL_SECONDS", "0.1"}}),
                   "pass: *takes 10? ms"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Cold", {{"FIXTURE_GPU", "1"}}), "pass"));
  EXPECT_EQ(host.card(0).contexts_made, 0);
  EXPECT_TRUE(Says(host.RunFixture("Gpus.Scaling"), "skipped: *sees only 2 GPUs"));
}

TEST_F(OnCuda, ExclusiveGpuThatIsHeldIsASkipAndTheOthersAreNotTouched) {
  GpuFacts facts = HostWith({DatasheetGpu("Tesla V100"), DatasheetGpu("Tesla V100")});
  facts.devices[0].before.compute_mode = ComputeMode::kExclusiveProcess;
  facts.devices[0].before.processes = {{.pid = 4321, .memory_bytes = 1 << 30}};
  const StandInHost host(facts);
  for (const char* test : {"Gpu.Copy", "Gpus.NotRequired"}) {
    EXPECT_TRUE(
        Says(host.RunFixture(test),
             "skipped: *V100*in exclusive-process mode and held by another process (4321)"));
  }
  EXPECT_EQ(host.card(1).contexts_made + host.card(1).contexts_refused, 0);
}

TEST_F(OnCuda, EveryOtherReasonIsNamed) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  const auto run = [&] { return host.RunFixture("Gpu.Copy"); };
  host.card().used_bytes = host.card().memory_bytes - host.card().reserved_bytes;
  EXPECT_TRUE(Says(run(), "skipped: *while making a context: error 2"));
  host.card().compute_mode = 2;
  EXPECT_TRUE(Says(run(), "skipped: *prohibited compute mode"));
  host.simulation().runtime_error = 100;
  host.simulation().nvml_error = 9;
  EXPECT_TRUE(Says(run(), "skipped: *kernel module is not loaded"));
  host.simulation().nvml_error = 0;
  host.simulation().runtime_error = 999;
  EXPECT_TRUE(Says(run(), "skipped: *runtime cannot start (error 999"));
  host.simulation().runtime_error = 35;
  host.simulation().driver_api_version = 11040;
  EXPECT_TRUE(
      Says(run(), "skipped: *the driver, which serves CUDA 11.4, does not fit the runtime"));
  host.simulation().driver_api_version = 0;
  EXPECT_TRUE(Says(run(), "skipped: *there is no NVIDIA driver"));
}

TEST_F(OnCuda, PeaksNeedNoNvml) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  host.simulation().nvml_error = 4;
  EXPECT_TRUE(Says(host.RunFixture("Gpu.ToDevice"), "pass: *PCIe 3.0 x16"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Busy"), "skipped: *may not open the NVIDIA driver"));
}

}  // namespace
}  // namespace peakgate
