#include <gtest/gtest.h>

#include <memory>

#include "built_programs.h"
#include "core/results/result_files.h"
#include "core/system/file_lock.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/gpu/recording.h"
#include "main_build.h"
#include "scale_model.h"

namespace peakgate {
namespace {

// A bundle, unpacked on a host that has no program in its PATH and no variable set.
class BareHost {
 public:
  explicit BareHost(const fs::path& archive) {
    fs::create_directories(home_);
    const Ran unpacked = RunToEnd({{"tar", "-xf", archive}, home_});
    if (unpacked.code != 0) throw std::runtime_error(unpacked.text);
  }

  const fs::path& home() const { return home_; }
  fs::path bundle() const { return home_ / "peakgate-bundle"; }
  fs::path output() const { return home_ / "the results"; }

  Ran Start(const fs::path& program, Words arguments, Variables variables = {}) const {
    arguments.insert(arguments.begin(), program);
    variables.insert({{"PATH", "/nonexistent"}, {"PEAKGATE_BUDGET", "5"}});
    return RunToEnd({std::move(arguments), home_, std::move(variables)});
  }

  Ran Run(Words arguments, Variables variables = {}) const {
    arguments.insert(arguments.end(), {"--output", "the results"});
    return Start(bundle() / "run", std::move(arguments), std::move(variables));
  }

 private:
  TemporaryFolder folder_;
  fs::path home_ = folder_.path() / "a bare host's $HOME";
};

// The libraries that the loader started in any process that ran with these variables.
class LoaderLog {
 public:
  Variables variables() const {
    return {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", folder_.path() / "log"}};
  }

  std::set<fs::path> Libraries() const {
    const std::string mark = "calling init: ";
    std::set<fs::path> libraries;
    for (const fs::path& file : FilesNamed(folder_.path(), "log.*")) {
      for (const std::string& line : Split(ReadFile(file), '\n')) {
        const std::size_t at = line.find(mark);
        if (at != std::string::npos) libraries.insert(line.substr(at + mark.size()));
      }
    }
    return libraries;
  }

 private:
  TemporaryFolder folder_;
};

// The whole way to a verdict on a GPU, on a host whose C runtime is too old.
TEST(OwnBundle, PutsTheGateOnTrialOnAStandInGpu) {
  const fs::path emulated = fs::path(kEmulatedSuites) / "emulated_acceptance";
  if (!fs::exists(emulated)) GTEST_SKIP() << "needs CUDA";
  const TemporaryFolder folder;
  const fs::path archive = folder.path() / "bundle.tar";
  const Words pack = {kBuiltTool,    "bundle",     "--build-dir",     kBuildFolder,    "--output",
                      archive,       "--suite",    "kernel_suite",    "--extra-suite", emulated,
                      "--leave-out", "libcudart*", "--max-megabytes", "2000"};
  ASSERT_TRUE(Ended(RunToEnd({pack, {}, CleanVariables()}), 0, {"takes from the host *libcudart"}));
  const BareHost host(archive);
  WriteFileAtomically(host.bundle() / "suites/emulated_acceptance.peakgate", "argument=--trials=1");
  fs::copy_file(kOldLibrary, host.home() / "libm.so.6");
  const ScaleModel gpu("H100", 1, 16 << 20);
  Variables variables = gpu.variables(1e-5);
  variables["LD_LIBRARY_PATH"] += ":.";
  variables["STAND_IN_DEAD_KERNELS"] = "1";  // the gate looks at no result
  EXPECT_TRUE(Ended(host.Run({"--suite", "emulated_acceptance", "--tests", "*Gate"}, variables), 0,
                    {"unchanged*\"pass\" in 1 of 1", "5% more work*\"fail\" in 1 of 1"}));
  EXPECT_EQ(ReadGpuRecording(host.output() / "gpus.json").devices.at(0).attributes.architecture,
            "sm_90");
}

// On a stand-in every kernel takes the same time, so the table must show a spill as missed.
TEST(OwnBundle, TellsExpectedAgainstGotForPlantedFaults) {
  if (!HasStandIn(Vendor::kNvidia)) GTEST_SKIP() << "needs CUDA";
  const TemporaryFolder folder;
  const fs::path archive = folder.path() / "bundle.tar";
  Words pack = {kBuiltTool, "bundle", "--build-dir", kBuildFolder, "--output", archive};
  pack.insert(pack.end(), {"--suite", "cuda_kernel_suite", "--leave-out", "libcudart*",
                           "--max-megabytes", "2000"});
  for (const char* name : {"cuda_acceptance", "cuda_planted_sound", "cuda_planted_faulty"}) {
    pack.insert(pack.end(), {"--extra-suite", fs::path(kBuiltTool).replace_filename(name)});
  }
  ASSERT_TRUE(Ended(RunToEnd({pack, {}, CleanVariables()}), 0));
  const ScaleModel gpu("H100", 1, 256 << 20);
  gpu.SetShares(1000, 1000, 1000);
  EXPECT_TRUE(Ended(BareHost(archive).Run(
                        {"--suite", "cuda_acceptance", "--tests", "*Spill:*Overhead:*ForgottenOn"},
                        gpu.variables(0)),
                    1,
                    {"Spill *fail *expected fail [kernel-spills]; got pass",
                     "HostOverhead *pass *expected fail [host-time]; got fail [host-time]",
                     "ForgottenOn *pass *expected an error; got an error"}));
}

TEST(OwnBundle, IsSmallAndRunsWithoutTheBuildFolder) {
  const TemporaryFolder folder;
  const fs::path archive = folder.path() / "the bundle.tar.gz";
  Words pack = {kBuiltTool, "bundle", "--build-dir", kBuildFolder, "--output", archive};
  pack.insert(pack.end(), {"--suite", "*kernel_suite", "--suite", "*machine_suite"});
  pack.insert(pack.end(), {"--advisory", "machine_suite", "--max-megabytes", "2000"});
  for (const std::string& toolkit : Split(kBuiltToolkits, ';')) {
    pack.insert(pack.end(),
                {"--extra-suite", fs::path(kBuiltTool).replace_filename(toolkit + "_acceptance")});
  }
  ASSERT_TRUE(Ended(RunToEnd({pack, {}, CleanVariables()}), 0, {"Wrote * MB", "kernel_suite: "}));
  if (kIsPlainRelease) {
    EXPECT_LT(fs::file_size(archive), 40'000'000);
  }

  const BareHost host(archive);
  for (const char* name : {"libcuda.*", "libcublas*", "libnvidia*", "libhsa*", "libamdhip*"}) {
    EXPECT_THAT(FilesNamed(host.bundle(), name), testing::IsEmpty());
  }
  // Any speed will do, and the bundle's own settings are the way to say so.
  WriteFileAtomically(host.bundle() / "peakgate.json", R"({"rules": [{"bandwidth_share": 1e-5}]})");
  const LoaderLog log;
  Variables variables = log.variables();
  variables.insert({{"CUDA_VISIBLE_DEVICES", ""}, {"HIP_VISIBLE_DEVICES", "-1"}});
  const Ran ran = host.Run({"--tests", "InCache.Sum:GpuMemory.Copy"}, variables);
  EXPECT_TRUE(Ended(ran, 0,
                    {"kernel_suite *InCache.Sum *PEAK_BANDWIDTH *pass",
                     "kernel_suite *InCache.Sum *NO_REGRESSION *no-baseline"}));
  EXPECT_TRUE(log.Libraries().contains(host.bundle() / "lib/libpeakgate_kernels.so"));
  for (const fs::path& library : log.Libraries()) {
    EXPECT_FALSE(IsInside(library, kBuildFolder)) << library;
  }
  EXPECT_TRUE(ReadJsonFile(host.output() / "gpus.json").contains("devices"));
  EXPECT_TRUE(ReadJsonFile(host.output() / "doctor.json").is_object());

  for (const std::string& toolkit : Split(kBuiltToolkits, ';')) {
    EXPECT_TRUE(Ended(
        ran, 0, {toolkit + "_machine_suite *GpuMemory.Copy *skipped", "No GPU test was judged"}));
    EXPECT_TRUE(Ended(host.Run({"--suite", toolkit + "_acceptance", "--tests", "*Copy"}, variables),
                      77, {"Acceptance.Copy *skipped"}));
  }
  EXPECT_TRUE(Ended(host.Run({"--list"}), 0, {"machine_suite OpenBlas.Dgemm"}));
  EXPECT_EQ(host.Run({"--list"}).Count("Acceptance."), 0);
}

// A user's project, of which only the bundle is left: its sources and its build folder are deleted.
class UsersBundle : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    const Consumer consumer({.suites = "peakgate_add_suite(perf SOURCES ${verdict_suite} "
                                       "LIBRARIES engine)"});
    folder = std::make_unique<TemporaryFolder>();
    const auto pack = [&](Words options) {
      options.insert(options.begin(), {"bundle", "--output", Archive()});
      return consumer.Tool(options);
    };
    EXPECT_TRUE(
        Ended(pack({"--suite", "pref"}), 2, {"--suite pref: no such suite; there are perf"}));
    EXPECT_TRUE(Ended(pack({"--extra-suite", "/dev/null"}), 2, {"/dev/null"}));
    EXPECT_TRUE(Ended(pack({"--max-megabytes", "0.001", "--leave-out", "lib*"}), 2,
                      {"must stay under 0.001. Its largest files are"}));
    EXPECT_TRUE(fs::is_empty(folder->path()));
    EXPECT_TRUE(Ended(pack({"--max-megabytes", "2000"}), 0));
    commit = consumer.Head();
  }
  static void TearDownTestSuite() { folder.reset(); }

  static fs::path Archive() { return folder->path() / "bundle.tar"; }

  static inline std::unique_ptr<TemporaryFolder> folder;
  static inline std::string commit;
  const BareHost host_{Archive()};
};

TEST_F(UsersBundle, GivesEachEndingItsExitStatusAndKeepsOnlyTheLastRun) {
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Failed.ExitsWith*:Failed.Throws"}), 1,
                    {"FAILED *perf.Failed.ExitsWithZero", "FAILED: 3 fail"}));
  EXPECT_TRUE(
      Ended(host_.Start(host_.bundle() / "peakgate", {"report", "--build-dir", "the results"}), 1,
            {"FAILED: 3 fail"}));
  EXPECT_TRUE(
      Ended(host_.Run({"--tests", "Skipped.By*"}), 77, {"no licence", "NOTHING WAS JUDGED"}));
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Passed.TimeBelow", "--timeout", "0.001"}), 1,
                    {"TIMED OUT *perf.Passed.TimeBelow"}));
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Passed.TimeBelow", "--time-limit", "1e-6"}), 1,
                    {"not run, as the time limit had passed"}));
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Passed.TimeBelow", "--require-gpu"}), 1,
                    {"No GPU test was judged"}));

  fs::create_symlink(host_.bundle() / "run", host_.home() / "link");
  EXPECT_TRUE(
      Ended(host_.Start("./link", {"--tests", "Passed.TimeBelow", "--output", "the results"},
                        {{"PATH", "/usr/bin:/bin"}}),
            0, {"PASSED: 1 pass"}));
  EXPECT_EQ(ReadResults(host_.output()).size(), 1);
  EXPECT_THAT(ReadFile(host_.output() / "report.txt"), testing::EndsWith("PASSED: 1 pass\n"));
  EXPECT_THAT(ReadFile(host_.output() / "log.txt"), testing::HasSubstr("[       OK ]"));
  const Json summary = ReadJsonFile(host_.output() / "run.json");
  EXPECT_EQ(summary.at("exit_status"), 0);
  EXPECT_EQ(summary.at("commit"), commit);
  EXPECT_EQ(ReadResults(host_.output()).at(0).origin.commit, commit);
  EXPECT_FALSE(fs::exists(host_.output() / "peakgate/programs"));
}

TEST_F(UsersBundle, CountsAllocations) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer has its own allocator";
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Passed.NoAllocations"}), 0, {"PASSED: 1 pass"}));
}

TEST_F(UsersBundle, SaysWhatIsWrongWithARequest) {
  EXPECT_TRUE(Ended(host_.Run({"--suite", "pref"}), 2, {"no such suite; there are perf"}));
  EXPECT_TRUE(Ended(host_.Run({"--tests", "Nothing"}), 2, {"--tests Nothing: no test"}));
  EXPECT_TRUE(Ended(host_.Run({"--timeout", "-1"}), 2, {"--timeout"}));
  EXPECT_TRUE(Ended(host_.Run({}, {{"PEAKGATE_FAIL_ON", "missing"}}), 2, {"PEAKGATE_FAIL_ON"}));
  EXPECT_TRUE(Ended(host_.Start(host_.bundle() / "run", {"--output", "/dev/null/x"}), 2,
                    {"--output /dev/null/x: cannot be made"}));
  {
    const FileLock another_run(host_.output() / "peakgate/lock");
    EXPECT_TRUE(Ended(host_.Run({}), 2, {"another run writes there"}));
  }
  fs::rename(host_.bundle(), host_.home() / "a:b");
  EXPECT_TRUE(Ended(host_.Start("a:b/run", {}), 2, {"cannot search a path with ':'"}));
}

TEST_F(UsersBundle, ALostLibraryIsAnErrorUnlessItIsTheHostsToGive) {
  const Words one_test = {"--tests", "Passed.TimeBelow"};
  fs::remove(host_.bundle() / "lib/libengine.so");
  EXPECT_TRUE(Ended(host_.Run(one_test), 2, {"needs libengine.so*unpack the bundle again"}));

  Json manifest = ReadJsonFile(host_.bundle() / "bundle.json");
  manifest["suites"][0]["host_libraries"].push_back("libengine.so");
  WriteJsonFile(host_.bundle() / "bundle.json", manifest);
  EXPECT_TRUE(Ended(host_.Run(one_test), 77, {"skipped *this host lacks libengine.so"}));
  EXPECT_TRUE(Ended(host_.Run(one_test, {{"PEAKGATE_FAIL_ON", "missing-device"}}), 1,
                    {"fail *this host lacks libengine.so"}));

  WriteFileAtomically(host_.bundle() / "bundle.json", R"({"format": 1})");
  EXPECT_TRUE(Ended(host_.Run(one_test), 2, {"bundle.json: cannot be read"}));
}

TEST_F(UsersBundle, UsesItsOwnRuntimesOnlyWhereThoseOfTheHostAreTooOld) {
  // Which of the bundle's folders a run takes libraries from, on a host with that old library.
  const auto folders_used = [&](const std::string& old_library) {
    const TemporaryFolder system;
    if (!old_library.empty()) fs::copy_file(kOldLibrary, system.path() / old_library);
    const LoaderLog log;
    Variables variables = log.variables();
    variables["LD_LIBRARY_PATH"] = system.path();
    EXPECT_TRUE(Ended(host_.Run({"--tests", "Passed.TimeBelow"}, variables), 0, {"1 pass"}));
    EXPECT_TRUE(fs::exists(host_.output() / "doctor.json"));
    std::set<std::string> folders;
    for (const fs::path& library : log.Libraries()) {
      if (library.parent_path().parent_path() != host_.bundle()) continue;
      folders.insert(library.parent_path().filename());
    }
    return Join({folders.begin(), folders.end()}, " ");
  };
  EXPECT_EQ(folders_used(""), "lib");
  EXPECT_EQ(folders_used("libstdc++.so.6"), "cxx-runtime lib");
  EXPECT_EQ(folders_used("libm.so.6"), "c-runtime cxx-runtime lib");
}

}  // namespace
}  // namespace peakgate
