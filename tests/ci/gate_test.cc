// The steps on a real project, with the installed tool.

#include "core/results/result_files.h"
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
  runner.Fake("peakgate", "echo Recorded perf elsewhere");
  EXPECT_TRUE(Ended(runner.Step("accept", variables), 2, {"outside the repository"}));
  runner.Fake("peakgate", "mkdir baselines; touch baselines/half; exit 2");
  EXPECT_TRUE(Ended(runner.Step("accept", variables), 2));
  EXPECT_EQ(runner.checkout().Git({"rev-list", "--count", "HEAD"}), "1");
}

TEST(CiMain, AGainIsPushedOnlyOnTopOfTheCommitThatHasIt) {
  const Runner runner;
  const ScratchRepository& checkout = runner.checkout();
  const fs::path remote = checkout.outside() / "remote";
  checkout.Write("peakgate.json", R"({"suites": []})");
  const std::string head = checkout.Commit();
  checkout.Git({"clone", "--quiet", "--bare", ".", remote});
  runner.Fake("peakgate",
              R"x(echo "$* <$PERF_TOKEN$PERF_REMOTE>"; date >other.json
                  folder="my [store]/cpu/$(git rev-parse HEAD)"
                  mkdir -p "$folder"; date >"$folder/a.json")x");
  const auto step = [&] {
    return runner.Step("improved",
                       {{"PERF_BRANCH", "main"}, {"PERF_REMOTE", remote}, {"PERF_TOKEN", "token"}});
  };
  EXPECT_TRUE(Ended(step(), 0, {"no test got faster"}));

  WriteResult(checkout.root() / "build", {.suite = "perf", .verdict = Verdict::kImproved});
  EXPECT_TRUE(Ended(step(), 0, {"record --improved*<>"}));
  EXPECT_EQ(GitIn(remote, {"diff", "--name-only", head, "main"}),
            "my [store]/cpu/" + head + "/a.json");
  EXPECT_EQ(checkout.Git({"rev-parse", "HEAD"}), head);
  EXPECT_TRUE(Ended(step(), 0, {"main has moved on"}));
  EXPECT_FALSE(fs::exists(checkout.root() / "my [store]"));
}

TEST(CiMain, GitGetsTheTokenForGitHubAlone) {
  const Runner runner;
  runner.checkout().Write("peakgate.json", R"({"suites": []})");
  runner.Fake("peakgate", R"(echo "$*"; git config --get-regexp extraheader)");
  const Variables variables = {
      {"PERF_TOKEN", "a"}, {"GITHUB_SERVER_URL", "https://github.invalid"}, {"PERF_NAME", "clang"}};
  EXPECT_TRUE(Ended(runner.Step("trend", variables), 0,
                    {"trend add --push=origin --name=clang",
                     "http.https://github.invalid/.extraheader *basic eC1hY2Nlc3MtdG9rZW46YQ=="}));
  // GitHub refuses a second one.
  runner.checkout().Git({"config", "http.https://github.invalid/.extraheader", "kept"});
  EXPECT_EQ(runner.Step("trend", variables).Count("extraheader"), 1);
}

TEST(CiGate, BuildsWithDebugInformationAndKeepsTheUsersFlags) {
  const Runner runner;
  runner.checkout().Write("CMakeLists.txt", "");
  runner.Fake("cmake", R"(echo "<$CXXFLAGS> $*")");
  EXPECT_TRUE(Ended(
      runner.Step("build", {{"CXXFLAGS", "-O2"}, {"PERF_CMAKE_OPTIONS", "-DCMAKE_C_FLAGS=-g0"}}), 0,
      {"<-g -O2> *-DCMAKE_C_FLAGS=-g -g0"}));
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
  EXPECT_TRUE(Ended(project.Step("trend"), 0, {"Added 1 ratio", "Pushed it"}));
  EXPECT_THAT(GitIn(project.remote(), {"for-each-ref"}), testing::HasSubstr("refs/notes/peakgate"));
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
