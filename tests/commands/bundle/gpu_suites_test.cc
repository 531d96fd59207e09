#include <gtest/gtest.h>

#include "built_programs.h"
#include "core/results/result_files.h"
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "scale_model.h"

namespace peakgate {
namespace {

using testing::HasSubstr;

bool IsBuilt(const std::string& toolkit) {
  return std::string(kBuiltToolkits).find(toolkit) != std::string::npos;
}

struct SuiteRun {
  Ran ran;
  std::vector<Result> results;

  // As in "pass pass fail", for the tests and assertions that match.
  std::string Verdicts(const std::string& tests, const std::string& assertions = "*") const {
    Words verdicts;
    for (const Result& result : results) {
      if (MatchesFilter(result.test, tests) && MatchesFilter(result.assertion, assertions)) {
        verdicts.emplace_back(NameOf(result.verdict));
      }
    }
    return Join(verdicts, " ");
  }
};

// Runs a copy, so that the results of the build's own suites stay as they are.
SuiteRun RunGpuSuite(const fs::path& program, const std::string& filter, Variables variables,
                     const std::string& settings = ScaleModel::Peaks()) {
  const TemporaryFolder folder;
  const fs::path copy = folder.path() / "suite";
  fs::copy_file(program, copy);
  WriteFileAtomically(
      folder.path() / "suite.peakgate",
      fmt::format(
          "name=suite\nkind=googletest\nexecutable={0}/suite\nsource_dir={0}\nbuild_dir={0}\n"
          "cmake=cmake\n",
          folder.path().string()));
  WriteFileAtomically(folder.path() / "peakgate.json", "{" + settings + "}");
  variables["PEAKGATE_CACHE"] = folder.path() / "cache";
  Variables inherited = CleanVariables();
  std::erase_if(inherited, [](const auto& entry) { return entry.first.ends_with("_DEVICES"); });
  variables.merge(inherited);
  Ran ran = RunToEnd({{copy, "--gtest_filter=" + filter}, folder.path(), variables});
  return {std::move(ran), ReadResults(folder.path())};
}

fs::path Emulated(const char* name) { return fs::path(kEmulatedSuites) / name; }

TEST(GpuSuites, WithNoDriverEveryTestOfTheRealProgramsIsASkipThatSaysWhy) {
  // A host that has GPUs can only hide them.
  Variables variables;
  const bool has_driver = fs::exists("/dev/nvidiactl") || fs::exists("/dev/kfd");
  if (has_driver) variables = {{"CUDA_VISIBLE_DEVICES", ""}, {"HIP_VISIBLE_DEVICES", "-1"}};
  for (const std::string& toolkit : Split(kBuiltToolkits, ';')) {
    const fs::path suites = kBuiltSuites;
    const std::map<fs::path, std::size_t> tests_of = {
        {suites / "kernels" / (toolkit + "_kernel_suite"), 7},
        {suites / "machine" / (toolkit + "_machine_suite"), 15},
        {fs::path(kBuiltTool).replace_filename(toolkit + "_acceptance"), 10}};
    for (const auto& [program, tests] : tests_of) {
      const SuiteRun run = RunGpuSuite(program, "*", variables);
      EXPECT_TRUE(Ended(run.ran, 0)) << program;
      EXPECT_EQ(run.results.size(), tests) << run.ran;
      for (const Result& result : run.results) {
        EXPECT_EQ(result.verdict, Verdict::kSkipped) << result.summary;
        EXPECT_TRUE(MatchesFilter(result.brief, "*driver*:*VISIBLE_DEVICES*")) << result.brief;
      }
    }
    Variables strict = variables;
    strict["PEAKGATE_FAIL_ON"] = "missing-device";
    const SuiteRun failed =
        RunGpuSuite(suites / "machine" / (toolkit + "_machine_suite"), "*Copy:*Two*One", strict);
    EXPECT_EQ(failed.ran.code, 1);
    EXPECT_EQ(failed.Verdicts("*"), "fail fail") << failed.ran;
  }
}

TEST(GpuSuites, EachKernelIsCheckedAndThenJudged) {
  if (!IsBuilt("hip")) GTEST_SKIP() << "needs HIP";
  const ScaleModel gpu("Radeon RX Vega 56");
  // A step of this size is many launches of little work.
  const std::string settings =
      ScaleModel::Peaks(4e10) + R"(, "rules": [{"tests": "*Training*", "flops_share": 1e-4}])";
  Variables variables = gpu.variables(170e-6);
  const SuiteRun run =
      RunGpuSuite(Emulated("emulated_hip_suites"), "GpuKernel.*", variables, settings);
  EXPECT_TRUE(Ended(run.ran, 0, {"The step trains on * samples/s"}));
  EXPECT_EQ(run.Verdicts("*", "*PEAK*:*BUSY"), Join(Words(8, "pass"), " ")) << run.ran;
  EXPECT_EQ(run.Verdicts("*", "*REGRESSION"), Join(Words(7, "no-baseline"), " ")) << run.ran;

  variables["STAND_IN_DEAD_KERNELS"] = "1";
  const SuiteRun dead = RunGpuSuite(Emulated("emulated_hip_suites"), "GpuKernel.*", variables);
  EXPECT_EQ(dead.Verdicts("*", kWholeTest), Join(Words(7, "fail"), " ")) << dead.ran;
  EXPECT_EQ(dead.results.size(), 7) << "a wrong result must not be timed";
}

TEST(GpuSuites, TheSickVega56FailsOnMemoryAloneAndAMissingBlasSkipsOnlyItsOwnTests) {
  if (!IsBuilt("hip")) GTEST_SKIP() << "needs HIP";
  const ScaleModel gpu("Radeon RX Vega 56");
  gpu.SetShares(72.65 / 409.6, 9.30 / 15.75, 8.89 / 15.75);
  // Files that cannot be loaded hide a hipBLAS that this host may have.
  const TemporaryFolder rocm;
  for (const char* major : {"", ".0", ".1", ".2", ".3"}) {
    WriteFileAtomically(rocm.path() / fmt::format("libhipblas.so{}", major), "");
  }
  Variables variables = gpu.variables(1e-6);
  variables["ROCM_PATH"] = rocm.path();
  variables["LD_LIBRARY_PATH"] = rocm.path().string() + ":" + variables["LD_LIBRARY_PATH"];
  const SuiteRun run = RunGpuSuite(Emulated("emulated_hip_suites"), "-GpuKernel.*", variables);
  EXPECT_TRUE(Ended(run.ran, 1,
                    {"GpuMemory.Copy*GPU 0* reaches 17.7% of peak", "hipBLAS is not installed",
                     "needs 4 GPUs, and sees 1"}));
  EXPECT_EQ(run.Verdicts("GpuMemory.*"), "fail");
  EXPECT_EQ(run.Verdicts("GpuBlas.*"), Join(Words(7, "skipped"), " "));
  EXPECT_EQ(run.Verdicts("GpuLink.*"), "pass pass pass skipped") << run.ran;

  fs::copy_file(kOldLibrary, rocm.path() / "libhipblas.so", fs::copy_options::overwrite_existing);
  EXPECT_TRUE(Ended(RunGpuSuite(Emulated("emulated_hip_suites"), "GpuBlas.Fp32", variables).ran, 1,
                    {"libhipblas.so is installed, but not as libhipblas.so.?"}));
}

TEST(GpuSuites, AHealthyT4PassesWithCublasInEachPrecisionThatItHas) {
  if (!fs::exists(Emulated("blas"))) GTEST_SKIP() << "needs cuBLAS's header";
  const auto run_at = [](const char* name, double share, const char* tests) {
    const ScaleModel gpu(name, 1, std::string_view(name) == "L4" ? 40 << 20 : 1 << 20);
    gpu.SetShares(0.76, 0.57, 0.57);
    Variables variables = gpu.variables(1e-6);
    variables["STAND_IN_GEMM_FLOPS"] = fmt::format("{}", share * ScaleModel::kFlops);
    return RunGpuSuite(Emulated("emulated_cuda_suites"), tests, variables);
  };
  const SuiteRun t4 = run_at("Tesla T4", 0.51, "-GpuKernel.*");
  EXPECT_TRUE(Ended(t4.ran, 0, {"GPU 0 has no matrix unit"}));
  EXPECT_EQ(t4.Verdicts("GpuBlas.*"), "skipped pass pass pass skipped pass skipped") << t4.ran;
  const SuiteRun l4 = run_at("L4", 0.8, "GpuBlas.Fp8:GpuBlas.Tf32");
  EXPECT_EQ(l4.Verdicts("*"), "pass pass") << l4.ran;
  EXPECT_EQ(t4.Verdicts("GpuMemory.*:GpuLaunch.*:*.Both*:*ToDevice:*ToHost"),
            "pass pass pass pass pass")
      << t4.ran;
  // What is healthy for a T4 is not for this board.
  EXPECT_TRUE(Ended(run_at("GeForce RTX 3090", 0.51, "GpuBlas.Bf16").ran, 1,
                    {"reaches 51% of peak; 75% is required"}));
}

TEST(GpuSuites, OfFourGpusTheSlowOneIsNamedAndAHeldOneDoesNotStopTheRest) {
  if (!IsBuilt("cuda")) GTEST_SKIP() << "needs CUDA";
  const ScaleModel gpus("Tesla T4", 4);
  const auto run = [&](const char* tests) {
    return RunGpuSuite(Emulated("emulated_cuda_suites"), tests, gpus.variables(1e-4));
  };
  gpus.card(3).slowdown = 1.5;
  gpus.card(3).peer_rate /= 10;
  const SuiteRun slow = run("GpuScaling.*:*.PeerToPeer");
  EXPECT_EQ(slow.Verdicts("GpuScaling.TwoOverOne"), "pass") << slow.ran;
  EXPECT_EQ(slow.Verdicts("GpuScaling.FourOverTwo"), "fail") << slow.ran;
  EXPECT_EQ(slow.Verdicts("GpuLink.*"), "pass pass pass fail") << slow.ran;
  EXPECT_THAT(slow.ran.text, HasSubstr("GPU 3 to GPU 0"));

  gpus.card(0).compute_mode = 3;
  gpus.card(0).processes[gpus.card(0).process_count++] = {.pid = 4242};
  const SuiteRun held = run("GpuMemory.*");
  EXPECT_TRUE(Ended(held.ran, 0, {"exclusive"}));
  EXPECT_EQ(held.Verdicts("*"), "skipped pass pass pass") << held.ran;
}

TEST(GpuSuites, AcceptanceHoldsAKernelToTheDatasheetAndToMemcpy) {
  if (!IsBuilt("cuda")) GTEST_SKIP() << "needs CUDA";
  const ScaleModel gpu("H100");
  const auto verdicts = [&](const char* test, double block_bytes, double share, double of_memcpy) {
    gpu.SetShares(share / of_memcpy, 1, 1);
    const Variables variables = gpu.variables(block_bytes / (share * ScaleModel::kMemoryRate));
    return RunGpuSuite(Emulated("emulated_acceptance"), test, variables).Verdicts("*");
  };
  constexpr double kCopy = ScaleModel::kCopyBlockBytes;
  EXPECT_EQ(verdicts("*.Triad", 1.5 * kCopy, 0.83, 0.98), "pass pass");
  EXPECT_EQ(verdicts("*.Triad", 1.5 * kCopy, 0.83, 0.92), "pass fail");
  EXPECT_EQ(verdicts("*.Copy", kCopy, 0.77, 0.98), "fail pass");
}

}  // namespace
}  // namespace peakgate
