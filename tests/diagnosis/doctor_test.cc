#include <dlfcn.h>
#include <unistd.h>

#include "core/system/text.h"
#include "diagnosis/binaries/blas_kernel.h"
#include "diagnosis/modules.h"
#include "examples.h"
#include "machine/cpu/facts.h"
#include "machine/gpu/stand_ins/stand_in_host.h"
#include "workshop.h"

namespace peakgate {
namespace {

class Doctor : public testing::Test, public Workshop {
 protected:
  // "<id>: <evidence> <fix>" of each serious finding, on a line.
  std::string Serious(const std::string& binary, const Variables& variables = {}) const {
    std::string text;
    for (const Json& one : SeriousFindings(binary, variables)) {
      text += fmt::format("{}: {} {}\n", one.value("id", ""), one.value("evidence", ""),
                          one.value("fix", ""));
    }
    return text;
  }

  static bool HasAvx2() { return WidestIsa(HostMachine()) >= VectorIsa::kAvx2; }

  void CompileBlasCaller(const fs::path& library) const {
    Write("blas.cc", "extern \"C\" void dgemm_();\nint main() { dgemm_(); }\n");
    Compile("app", fmt::format("blas.cc -O2 {} -Wl,-rpath,{}", library.string(),
                               library.parent_path().string()));
  }
};

TEST_F(Doctor, WrapperThatDropsMarchNativeIsNamed) {
  if (!HasAvx2()) GTEST_SKIP() << "this CPU has no AVX2";
  Write("wrapper", fmt::format(R"(#!/bin/sh
for word; do shift; [ "$word" = -march=native ] || set -- "$@" "$word"; done
exec {} -march=x86-64 "$@"
)",
                               ShellQuote(kCxx)));
  fs::permissions(Path("wrapper"), fs::perms::owner_all);
  Write("app.peakgate", "name=app\nexecutable=/moved/app\nflags=-O3 -march=native\n");
  Compile("app", "kernel.cc main.cc -O3 -march=native", Path("wrapper"));
  EXPECT_THAT(Serious("app"), AllOf(StartsWith("narrow-isa:"),
                                    HasSubstr("-march=native was asked for, but had no effect")));
  Compile("app", "kernel.cc main.cc -O3 -march=native");
  EXPECT_EQ(Serious("app"), "");
}

TEST_F(Doctor, RealOpenBlasIsAskedForItsKernel) {
  SKIP_WITHOUT(kOpenBlas);
  if (!HasAvx2()) GTEST_SKIP() << "this CPU has no AVX2";
  CompileBlasCaller(kOpenBlas);
  EXPECT_THAT(
      Serious("app", {{"OPENBLAS_CORETYPE", "prescott"}}),
      AllOf(StartsWith("blas-fallback-kernel: OpenBLAS 0."), HasSubstr("its Prescott (SSE3)")));
  const bool widest = WidestIsa(HostMachine()) == VectorIsa::kAvx512;
  EXPECT_EQ(Serious("app", {{"OPENBLAS_CORETYPE", widest ? "SkylakeX" : "Haswell"}}), "");
}

TEST_F(Doctor, OpenBlasIsAskedAfreshInAProcessThatHasLoadedIt) {
  SKIP_WITHOUT(kOpenBlas);
  if (!HasAvx2()) GTEST_SKIP() << "this CPU has no AVX2";
  const auto ask = [] {
    ::setenv("OPENBLAS_CORETYPE", "Prescott", 1);
    if (::dlopen(kOpenBlas, RTLD_NOW | RTLD_GLOBAL) == nullptr) ::_exit(1);
    std::fputs(KernelOfOpenBlas(kOpenBlas, {{"OPENBLAS_CORETYPE", "Haswell"}}).c_str(), stderr);
    ::_exit(0);
  };
  EXPECT_EXIT(ask(), testing::ExitedWithCode(0), "Haswell");
}

TEST_F(Doctor, ReferenceBlasIsFound) {
  SKIP_WITHOUT(kReferenceBlas);
  CompileBlasCaller(kReferenceBlas);
  EXPECT_THAT(Serious("app"),
              AllOf(StartsWith("blas-fallback-kernel:"), HasSubstr("reference BLAS")));
}

TEST_F(Doctor, TooManyThreadsAndTwoRealOpenMpRuntimes) {
  SKIP_WITHOUT(kLlvmOpenMp);
  Write("empty.cc", "int main() {}");
  Compile("one", "empty.cc -O2 -Wl,--no-as-needed -l:libgomp.so.1");
  Compile("two", fmt::format("empty.cc -O2 -Wl,--no-as-needed -l:libgomp.so.1 {}", kLlvmOpenMp));
  const Variables few = {{"OMP_NUM_THREADS", "1"}};
  EXPECT_EQ(Serious("one", few), "");
  EXPECT_THAT(Serious("two", few), AllOf(StartsWith("oversubscription: Two OpenMP runtimes"),
                                         HasSubstr("libgomp.so.1 (GNU) and libomp")));
  EXPECT_THAT(Serious("one", {{"OMP_NUM_THREADS", "9999"}}),
              StartsWith("oversubscription: OpenMP starts 9999 threads"));
}

TEST_F(Doctor, RunsNoCodeOfTheUsers) {
  Write("blas.cc", R"(extern "C" {
    int creat(const char*, int);
    int made = creat("ran", 0600);
    const char* openblas_get_corename() { return "Prescott"; }
    void dgemm_() {}
  })");
  Compile("libopenblas.so.0", "blas.cc -shared -fPIC -O2 -Wl,-soname,libopenblas.so.0");
  Write("empty.cc", "int main() {}");
  Compile("app", "empty.cc -O2 -Wl,--no-as-needed libopenblas.so.0 -Wl,-rpath,$ORIGIN");
  EXPECT_THAT(Tool("doctor app").output, HasSubstr("It picks its kernel at run time"));
  EXPECT_FALSE(fs::exists(Path("ran")));
  Execute(Path("app"), "");
  EXPECT_TRUE(fs::exists(Path("ran")));
}

TEST_F(Doctor, WaivedFindingStillShowsAndDoesNotFail) {
  Compile("app", "kernel.cc main.cc -O0 -g");
  EXPECT_EQ(Tool("doctor app").status.code, 1);
  Write("peakgate.json", R"({"waivers": [{"id": "unoptimized-build", "reason": "a debug job"},
    {"id": "narrow-isa", "reason": "old CPUs"}, {"id": "cpu-contended", "reason": "shared"}]})");
  const Captured run = Tool("doctor app");
  EXPECT_EQ(run.status.code, 0) << run.output;
  EXPECT_THAT(run.output, AllOf(HasSubstr("[unoptimized-build] waived"), HasSubstr("a debug job"),
                                HasSubstr("compiled without optimisation")));
}

TEST_F(Doctor, ServesAUserWithNoHomeFolder) {
  constexpr const char* kSetpriv = "/usr/bin/setpriv";
  SKIP_WITHOUT(kSetpriv);
  if (::geteuid() != 0) GTEST_SKIP() << "only root can become a user with no account";
  fs::copy_file(kTool, Path("peakgate"));
  for (const char* file : {".", "peakgate"}) {
    fs::permissions(Path(file), fs::perms::others_read | fs::perms::others_exec,
                    fs::perm_options::add);
  }
  const Captured run = RunCaptured(
      {{kSetpriv, "--reuid=54321", "--regid=54321", "--clear-groups", "./peakgate", "doctor"},
       Path("."),
       {{"PATH", "/usr/bin:/bin"}}});
  EXPECT_THAT(run.output, HasSubstr("usable cores")) << run.errors;
}

TEST(MachineCommand, ListsEachGpuWithThePeaksThatItsDriverGives) {
  const StandInHost host(HostWith({DatasheetGpu("Tesla T4"), DatasheetGpu("Radeon RX Vega 56")}));
  Variables variables = host.variables();
  variables["HIP_VISIBLE_DEVICES"] = "-1";
  const Captured run = Workshop().Tool("machine", variables);
  EXPECT_TRUE(MatchesPattern(run.output,
                             "*GPU: Tesla T4 (sm_75, 0000:3b:00.0)\n*unknown*320 GB/s*PCIe 3.0 x16*"
                             "GPU: Radeon RX Vega 56*hidden by HIP_VISIBLE_DEVICES*"
                             "fp32*11.4 TFLOP/s*410 GB/s*"))
      << run.output << run.errors;
  const Json gpus = ParseJson(Workshop().Tool("machine --json", variables).output, "it").at("gpus");
  EXPECT_TRUE(gpus.at(0).at("compute_peaks").empty());
  EXPECT_EQ(gpus.at(1).at("bandwidth_peaks").at(0).at("bytes_per_second"), 409.6e9);
}

TEST_F(Doctor, TruncatedProgramOrLibraryIsAnError) {
  Compile("libengine.so", "kernel.cc -shared -fPIC -O2");
  Compile("app", "main.cc -O2 -L. -lengine -Wl,-rpath,$ORIGIN");
  for (const char* file : {"libengine.so", "app"}) {
    fs::resize_file(Path(file), 5000);
    const Captured run = Tool("doctor app");
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.errors, HasSubstr(std::string(file) + ": is truncated"));
  }
}

TEST_F(Doctor, NoVariableOutsideTheAllowListReachesAReportOrADiff) {
  Variables variables = {{"OMP_SCHEDULE", "guided"}, {"OMP_NUM_THREADS", "/s3cret"}};
  for (const char* name : {"API_TOKEN", "OMP_TOOL_LIBRARIES", "LD_LIBRARY_PATH", "HOSTNAME",
                           "container", "NIX_ENFORCE_NO_NATIVE", "HSA_OVERRIDE_GFX_VERSION"}) {
    variables[name] = "s3cret";
  }
  const std::string json = Tool("doctor --json /bin/sh", variables).output;
  Write("a.json", ReplaceAll(json, R"("OMP_SCHEDULE": "guided")", R"("API_TOKEN": "s3cret")"));
  Write("b.json", json);
  for (const std::string& output :
       {json, Tool("doctor", variables).output, Tool("diff a.json b.json", variables).output}) {
    EXPECT_THAT(output,
                AllOf(HasSubstr("guided"), Not(HasSubstr("s3cret")), Not(HasSubstr("API_"))));
  }
}

}  // namespace
}  // namespace peakgate
