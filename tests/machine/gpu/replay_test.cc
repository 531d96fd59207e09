// Records and replays of a GPU workload, in a user's project with the installed package.

#include "diagnosis/kernels/example_kernels.h"
#include "end_to_end/consumer.h"
#include "gpu_suite_object.h"
#include "machine/cpu/facts.h"
#include "machine/gpu/on_stand_ins.h"
#include "main_build.h"
#include "store/records/record.h"
#include "support/busy_threads.h"

namespace peakgate {
namespace {

// Its one source that changes holds the kernel's time.
class GpuProject {
 public:
  // `library` defines a target named kernels, whose code is in kernels.cu.
  GpuProject(const StandInHost& host, const std::string& toolkit, const std::string& library = "")
      : project_(
            {.library = library,
             .suites = fmt::format("peakgate_add_suite(perf SOURCES [[{}]] gpu_calls.cc kernel.cc\n"
                                   "  LIBRARIES peakgate::{} ${{CMAKE_DL_LIBS}} {})",
                                   kGpuSuiteObject, toolkit,
                                   library.empty() ? "" : "$<LINK_LIBRARY:WHOLE_ARCHIVE,kernels>"),
             .build_type = "None",
             .start = false}) {
    for (const auto& [name, value] : host.variables()) project_.Set(name, value);
    project_.Set("PEAKGATE_TOLERANCE", "3%");
    project_.Set("PEAKGATE_INTERNAL_LOCK_HELD", "1");
    for (const char* name : {"gpu_calls.h", "gpu_calls.cc"}) {
      project_.Write(name,
                     ReadFile(fs::path(kPeakgateSource) / "tests/machine/gpu/fixture" / name));
    }
    if (!library.empty()) project_.Write("kernels.cu", GemmSource());
    WriteKernel("1e-3");
    project_.repository().Commit();
    project_.Start();
  }

  Consumer* operator->() { return &project_; }

  void WriteKernel(const std::string& seconds, const std::string& host_seconds = "0") const {
    project_.Write("kernel.cc", fmt::format("namespace fixture {{\n"
                                            "double KernelSeconds() {{ return {}; }}\n"
                                            "double HostSeconds() {{ return {}; }}\n"
                                            "}}\n",
                                            seconds, host_seconds));
  }

  // The result of EXPECT_NO_REGRESSION, from its verdict on.
  std::string Judge(const Variables& extra = {}, const std::string& test = "Gpu.Regression") {
    ran = project_.Ctest(extra, {"-R", test});
    result = project_.ResultsOf(test).at(0);
    return fmt::format("{}: {}", NameOf(result.verdict), MessageOf(result));
  }

  Ran ran;
  Result result;

 private:
  Consumer project_;
};

MATCHER_P(Reads, pattern, pattern) { return MatchesPattern(arg, std::string(pattern) + "*"); }

using ReplayOnCuda = OnCuda;
using ReplayOnHip = OnHip;

void ExpectRecordsByHardware(GpuProject& project, const std::string& gpu,
                             const std::string& driver) {
  ASSERT_EQ(project->Records().size(), 2U);
  for (const fs::path& file : project->Records()) {
    const Record record = ReadRecord(file);
    const Recording& recording = record.recordings.at(0);
    const bool on_cpu = record.fingerprint.id == FingerprintOf(HostMachine()).id;
    EXPECT_EQ(record.fingerprint.gpu, on_cpu ? "" : gpu);
    EXPECT_EQ(recording.environment.gpu_driver, on_cpu ? "" : driver);
    EXPECT_EQ(recording.workloads.contains("Gpu.Regression"), !on_cpu);
  }
}

TEST_F(ReplayOnCuda, UnchangedPassesFivePercentFailsAndDriftNamesTheDriver) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  GpuProject project(host, "cuda");
  project->Accept({"--tests", "Gpu.Regression:Cpu.Recorded"});
  ExpectRecordsByHardware(project, "sm_75, 40 units, 16 GiB", "NVIDIA 580.65.06");
  EXPECT_THAT(FilesNamed(project->cache(), "libcudart*"), testing::SizeIs(1));
  EXPECT_THAT(FilesNamed(project->cache(), "libnvidia-ml*"), testing::IsEmpty());
  EXPECT_THAT(FilesNamed(project->build(), "libpeakgate_hip.a"), testing::IsEmpty());

  EXPECT_THAT(project.Judge(), Reads("pass: *replay of its snapshot"));
  EXPECT_EQ(project.ran.StatusOf("perf.Gpu.Regression"), "Passed");
  const Variables skipping = {{"PEAKGATE_SKIP_UNCHANGED", "on"}};
  EXPECT_THAT(project.Judge(skipping), Reads("pass: *is unchanged"));
  EXPECT_THAT(project.Judge({{"PEAKGATE_REPLAY", "off"}}), Reads("pass: *stored numbers"));
  EXPECT_THAT(project.Judge({{"CUDA_VISIBLE_DEVICES", ""}}), Reads("skipped"));
  EXPECT_EQ(project.ran.StatusOf("perf.Gpu.Regression"), "Skipped");

  // Both sides are slower alike, which only the record shows.
  host.card().slowdown = 2.5;
  host.simulation().driver_version = {"590.44"};
  {
    // They cannot explain time on a stream.
    const BusyThreads neighbours(2 * HostMachine().usable_cores);
    EXPECT_THAT(project.Judge(skipping),
                Reads("fail: *dependency has changed: GPU driver*NVIDIA 580.65.06*NVIDIA 590.44"));
  }
  host.card().slowdown = 1;

  project.WriteKernel("1.05e-3");
  project->Commit();
  EXPECT_THAT(project.Judge(), Reads("fail: Gpu.Regression is slower*+5.0%"));
  EXPECT_EQ(project.ran.StatusOf("perf.Gpu.Regression"), "Failed");
  EXPECT_THAT(project.Judge({{"FIXTURE_BYTES", "6e9"}}), Reads("fail: *one at a time to fit"));
  EXPECT_THAT(project.Judge({{"FIXTURE_BYTES", "9e9"}}), Reads("pass: *stored numbers*not fit"));

  // The stand-in refuses a second context, so any that this process held would stop the workers.
  host.card().compute_mode = 3;
  EXPECT_THAT(project.Judge(), Reads("fail: *+5.0%*one at a time before the test"));
  EXPECT_TRUE(Ended(project.ran, kCtestFailed, {"the user's own words"}));
  EXPECT_EQ(project->ResultsOf("Gpu.Regression").size(), 1U) << "ASSERT_ ends the test";

  project->Accept({"--tests", "Gpu.Regression"});
  EXPECT_THAT(project.Judge(), Reads("pass: *one at a time before the test"));
  EXPECT_EQ(project.ran.StatusOf("perf.Gpu.Regression"), "Passed");
  EXPECT_EQ(project->ResultsOf("Gpu.Regression").size(), 2U) << "the test goes on with its buffers";
  // Here an earlier test has made the context, long before the assertion.
  EXPECT_TRUE(Ended(project->Binary({"--gtest_filter=Gpu.Copy:Gpu.Regression"}), 0,
                    {"one at a time before the test"}));
  EXPECT_EQ(host.card().contexts_refused, 0);
}

TEST_F(ReplayOnHip, UnchangedPassesFivePercentFailsAndAnotherGpuRebuilds) {
  GpuDevice card = DatasheetGpu("Instinct MI250X");
  card.under_load->clock_mhz = 800;
  card.under_load->throttles = {Throttle::kPowerCap};
  const StandInHost host(card);
  GpuProject project(host, "hip");
  project->Accept({"--tests", "Gpu.Regression:Cpu.Recorded"});
  ExpectRecordsByHardware(project, "gfx90a, 110 units, 64 GiB", "amdgpu 6.7.0");
  EXPECT_THAT(project.Judge(), Reads("pass: *replay of its snapshot*throttled (power-cap"));

  project.WriteKernel("1.05e-3");
  project->Commit();
  EXPECT_THAT(project.Judge(), Reads("fail: Gpu.Regression is slower*+5.0%"));

  host.card().multiprocessors = 104;
  EXPECT_THAT(project.Judge({{"PEAKGATE_REPLAY", "off"}}), Reads("no-baseline: *other hardware"));
  EXPECT_THAT(project.Judge(), Reads("fail: *+5.0%*replay of its rebuild"));
}

TEST_F(ReplayOnCuda, HostTimeIsANoticeUntilItHasAToleranceAndASlowdownNamesItsKernel) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  GpuProject project(
      host, "cuda",
      "peakgate_add_gpu_library(kernels TOOLKIT cuda SOURCES kernels.cu ARCHITECTURES 75-real)");
  project.WriteKernel("10e-6");
  project->Commit();
  project->Accept({"--tests", "Gpu.HostWork"});
  project->Set("PEAKGATE_TOLERANCE", "50%");
  const Variables held = {{"FIXTURE_HOST_TOLERANCE", "1"}};
  EXPECT_THAT(project.Judge(held, "Gpu.HostWork"), Reads("pass"));
  EXPECT_THAT(project.result.notices, testing::IsEmpty());

  project.WriteKernel("10e-6", "60e-6");
  project->Commit();
  EXPECT_THAT(project.Judge({}, "Gpu.HostWork"),
              Reads("pass: *The host's time grew*HostTolerance"));
  for (const char* format : {"text", "markdown", "html", "junit", "json"}) {
    EXPECT_THAT(project->Tool({"report", "--format", format}).text,
                testing::HasSubstr("the host takes "))
        << format;
  }
  EXPECT_THAT(project.Judge(held, "Gpu.HostWork"), Reads("fail: *slower on the host*[host-time]"));

  project.WriteKernel("100e-6");
  project->Commit();
  EXPECT_THAT(project.Judge({}, "Gpu.HostWork"),
              Reads("fail: *none of the project's kernels changed"));
  project->Write("kernels.cu", GemmSource(/*least_blocks=*/4));
  project->Commit();
  EXPECT_THAT(project.Judge({}, "Gpu.HostWork"),
              Reads("fail: *Gemm<96> now spills, with 64 registers where it had *[kernel-spills]"));
}

TEST_F(ReplayOnCuda, GainIsInconclusiveBesideAStrippedLibraryWithItsOwnRuntime) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  GpuProject project(host, "cuda", R"(
      file(GENERATE OUTPUT own.cc CONTENT [[char const* kTexts = "libcuda.so.1 cudaErrorInvalidConfiguration";]])
      add_library(own SHARED "${CMAKE_BINARY_DIR}/own.cc")
      target_link_options(own PRIVATE -s)
      add_library(kernels STATIC "${CMAKE_BINARY_DIR}/own.cc")
      target_link_libraries(kernels PUBLIC -Wl,--no-as-needed own))");
  project->Accept({"--tests", "Gpu.Regression"});
  project.WriteKernel("0.5e-3");
  project->Commit();
  EXPECT_THAT(
      project.Judge(),
      Reads("inconclusive: *may have failed to launch: *libown.so is stripped*-cudart shared"));
}

TEST(ReplayWithoutGpus, CpuProjectBuildsNoBackEndAndNeedsNoToolkit) {
  Consumer project({.suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine)\n"
                              "if(NOT TARGET peakgate::cuda AND NOT TARGET peakgate::hip)\n"
                              "  message(STATUS \"no back end\")\n"
                              "endif()"});
  EXPECT_THAT(FilesNamed(project.build(), "back_end*.o"), testing::IsEmpty());
  EXPECT_TRUE(Ended(project.Configure(project.source(), project.build(),
                                      {"-DPEAKGATE_CUDA_RUNTIME=", "-DPEAKGATE_HIP_INCLUDE_DIR="}),
                    0, {"no back end"}));
}

}  // namespace
}  // namespace peakgate
