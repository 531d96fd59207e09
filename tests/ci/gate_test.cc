// The steps on a real project, with the installed tool.

#include "runner.h"

namespace peakgate::ci {
namespace {

// As in zstd, the CMake project is in build/cmake.
class ProjectInBuildFolder {
 public:
  explicit ProjectInBuildFolder(const Engine& engine)
      : project_({.engine = engine, .subfolder = "build/cmake", .start = false}) {
    project_.repository().Write(".gitignore", "/build-perf\n/perf-report\n");
    project_.repository().Commit();
    project_.repository().Git({"init", "--quiet", "--bare", remote()});
  }

  fs::path remote() const { return project_.repository().outside() / "remote"; }

  void Commit(const Engine& engine) const {
    project_.WriteEngine(engine);
    project_.repository().Commit();
  }

  Ran Step(const std::string& name, Variables variables = {}) const {
    variables.insert(
        {{"PATH",
          fmt::format("{}/bin:{}:{}", kInstallPrefix, fs::path(kCmake).parent_path().string(),
                      GetVariable("PATH").value_or(""))},
         {"GITHUB_STEP_SUMMARY", ""},
         {"PERF_SOURCE_DIR", "build/cmake"},
         {"PERF_CMAKE_OPTIONS",
          fmt::format("-G{}\n-DCMAKE_CXX_COMPILER={}\n-DCMAKE_CXX_FLAGS={}\n-DCMAKE_PREFIX_PATH={}",
                      kGenerator, kCxxCompiler, kCompilerFlags, kPrefixPath)},
         {"PERF_REASON", "why"},
         {"PERF_BRANCH", "main"},
         {"PERF_REMOTE", remote()}});
    Command command = project_.CommandFor({RecipeFile("peakgate.sh"), name}, variables);
    command.directory = project_.repository().root();
    return RunToEnd(command);
  }

 private:
  Consumer project_;
};

TEST(CiAccept, PushesWhatWasRecordedThoughATestFailed) {
  const ProjectInBuildFolder project({.tests = "Run Wrong"});
  ASSERT_TRUE(Ended(project.Step("build"), 0));
  EXPECT_TRUE(
      Ended(project.Step("accept", {{"PERF_TESTS", "*.Wrong"}}), 1, {"nothing was pushed"}));
  EXPECT_EQ(GitIn(project.remote(), {"branch"}), "");

  ASSERT_TRUE(Ended(project.Step("accept"), 1, {"Engine.Wrong", "pushed, but without the tests"}));
  EXPECT_THAT(GitIn(project.remote(), {"show", "main", "--", "baselines"}),
              testing::AllOf(testing::HasSubstr("Engine.Run"),
                             testing::Not(testing::HasSubstr("Engine.Wrong"))));
}

TEST(CiAccept, AnErrorOrARecordElsewherePushesNothing) {
  const Runner runner;
  runner.checkout().Write("build/cache", "");
  runner.checkout().Commit();
  const Variables variables = {
      {"PERF_REASON", "why"}, {"PERF_BRANCH", "main"}, {"PERF_BUILD_DIR", "build"}};
  runner.Fake("peakgate", "true");
  EXPECT_TRUE(Ended(runner.Step("accept", variables), 2, {"set PEAKGATE_BASELINES"}));
  runner.Fake("peakgate", "mkdir baselines; touch baselines/half; exit 2");
  EXPECT_TRUE(Ended(runner.Step("accept", variables), 2));
  EXPECT_EQ(runner.checkout().Git({"rev-list", "--count", "HEAD"}), "1");
}

TEST(CiGate, ProjectThatListsItsSuitesNeedsNoCMake) {
  const Runner runner;
  runner.Fake("peakgate", R"(printf '<%s>' "$@"; exit "${STATUS-0}")");
  runner.checkout().Write("sub/CMakeLists.txt", "");
  runner.checkout().Write("sub/peakgate.json",
                          R"({"setup": "get https://a/*", "build_dir": "my out",
      // "build_dir": "old",
      /* tests */ "suites": []})");
  runner.checkout().Write("sub/my out/peakgate/results/stale", "");
  Variables variables = {{"PERF_SOURCE_DIR", "sub"}};
  EXPECT_TRUE(Ended(runner.Step("build", variables), 0));
  EXPECT_TRUE(Ended(runner.Step("gate", variables), 0, {"<run><--build-dir><sub/my out>"}));
  EXPECT_FALSE(fs::exists(runner.checkout().root() / "sub/my out/peakgate/results"));
  for (const auto& [status, ending] : {std::pair("1", 1), std::pair("127", 2)}) {
    variables["STATUS"] = status;
    EXPECT_TRUE(Ended(runner.Step("gate", variables), ending));
  }
  EXPECT_EQ(runner.Read("calls"), "");

  runner.checkout().Write("sub/peakgate.json", "{\n// \"suites\": []\n}");
  EXPECT_TRUE(Ended(runner.Step("build", variables), 0));
  EXPECT_THAT(runner.Read("calls"), testing::HasSubstr("<cmake>"));
}

TEST(CiGate, AdviceNamesTheAcceptJobAndNoPathOfTheRunner) {
  const ProjectInBuildFolder project({.tests = "Run OldName"});
  const Variables in_ci = {{"PEAKGATE_ACCEPT_JOB", "perf-accept"}, {"PEAKGATE_FAIL_ON", "gone"}};
  ASSERT_TRUE(Ended(project.Step("build"), 0));
  ASSERT_TRUE(Ended(project.Step("accept"), 0));
  project.Commit({.steps = kSlowSteps, .tests = "Run NewName"});
  ASSERT_TRUE(Ended(project.Step("build"), 0));

  const Ran gate = project.Step("gate", in_ci);
  const std::string advice = "run the CI job \"perf-accept\" with the test filter perf.Engine.Run";
  EXPECT_TRUE(Ended(gate, 1, {advice, "removal: run the CI job \"perf-accept\""}));
  EXPECT_EQ(gate.Count("--build-dir") + gate.Count("--new-only"), 0) << gate;
  EXPECT_TRUE(Ended(project.Step("summary"), 0, {advice}));

  // The advice works as it is given.
  ASSERT_TRUE(Ended(project.Step("accept", {{"PERF_TESTS", "perf.Engine.Run"}}), 0));
  const Ran after = project.Step("gate", {{"PEAKGATE_ACCEPT_JOB", "perf-accept"},
                                          {"PEAKGATE_REPLAY", "off"},
                                          {"PEAKGATE_FAIL_ON", "no-baseline"}});
  EXPECT_TRUE(Ended(after, 1, {"\"perf-accept\" with the test filter perf.Engine.NewName"}));
}

}  // namespace
}  // namespace peakgate::ci
