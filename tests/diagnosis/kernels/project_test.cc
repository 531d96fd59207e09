// peakgate_add_kernel_check and peakgate_add_gpu_library, in a user's project.

#include "diagnosis/kernels/example_kernels.h"
#include "end_to_end/consumer.h"
#include "machine/gpu/on_stand_ins.h"
#include "main_build.h"

namespace peakgate {
namespace {

using KernelCheckOnCuda = OnCuda;
using KernelCheckOnHip = OnHip;

TEST_F(KernelCheckOnCuda, GatesLikeAnyTestBySnapshotAndByRebuildAndCanBeAccepted) {
  Consumer project(
      {.library =
           "peakgate_add_gpu_library(gemm TOOLKIT cuda SOURCES gemm.cu ARCHITECTURES 80-real)",
       .suites = "peakgate_add_kernel_check(gemm)",
       .start = false});
  const auto commit = [&](const std::string& source) {
    project.Write("gemm.cu", source);
    project.Commit();
  };
  project.Write("gemm.cu", GemmSource());
  project.repository().Commit();
  project.Start();
  const std::string test = "gemm_kernel_check.Kernels";
  EXPECT_EQ(project.Ctest().StatusOf(test), "Skipped");
  const std::string first = project.Accept();

  commit("// A comment.\n" + GemmSource());
  EXPECT_EQ(project.Ctest().StatusOf(test), "Passed");
  EXPECT_EQ(project.Judgement("Kernels"), "pass snapshot " + first);

  commit(GemmSource(4));
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                    {"Gemm<96> now spills, with 64 registers where it had", "[kernel-spills]",
                     "gemm.cu", "accept it: *record*--tests gemm_kernel_check.Kernels"}));
  EXPECT_EQ(project.Judgement("Kernels"), "fail rebuild " + first);
  EXPECT_TRUE(Ended(project.Tool({"report", "--format", "markdown"}), 1, {"now spills"}));
  EXPECT_TRUE(
      Ended(project.Tool({"report", "--format", "html"}), 1, {"Gemm&lt;96&gt; now spills"}));

  project.Accept({"--tests", test, "--reason", "it is faster so"});
  EXPECT_EQ(project.Ctest().StatusOf(test), "Passed");
  EXPECT_TRUE(Ended(project.Tool({"baselines", "list"}), 0));

  commit("void NoKernel() {}\n");
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"has no CUDA or HIP kernel"}));
}

TEST_F(KernelCheckOnHip, LibraryIsBuiltForThePresentGpusOrElseForTheCommonOnes) {
  Consumer project({.library = "peakgate_add_gpu_library(gemm TOOLKIT hip SOURCES gemm.hip)",
                    .suites = "peakgate_add_kernel_check(gemm)",
                    .start = false});
  project.Write("gemm.hip",
                "#include <hip/hip_runtime.h>\n__global__ void Twice(float* x) { *x *= 2; }\n");
  project.repository().Commit();
  const StandInHost host(DatasheetGpu("Instinct MI100"));
  project.Set("PEAKGATE_INTERNAL_SYSTEM_ROOT", host.root());
  EXPECT_TRUE(Ended(project.Start(), 0, {"building HIP code for gfx908 ("}));
  project.Set("PEAKGATE_INTERNAL_SYSTEM_ROOT", "/nonexistent");
  EXPECT_TRUE(Ended(project.Start(), 0, {"building HIP code for gfx900, gfx90a, *gfx1030"}));

  // The fix that gpu-arch-mismatch prints.
  project.Configure(project.source(), project.build(), {"-DPEAKGATE_HIP_ARCHITECTURES=gfx906"});
  const Ran listed = project.Must(
      {fs::path(kInstallPrefix) / "bin/peakgate", "kernels", project.build() / "libgemm.a"});
  EXPECT_TRUE(Ended(listed, 0, {"gfx906 *Twice"}));
  EXPECT_EQ(listed.Count("gfx"), 1);
}

}  // namespace
}  // namespace peakgate
