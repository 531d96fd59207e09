// Where the old side comes from: odd checkouts, rebuilds and stored numbers.

#include "end_to_end/consumer.h"

namespace peakgate {
namespace {

constexpr const char* kBuildingTheBaseline = "Building perf at the baseline";

TEST(OldSide, EmptyCacheRebuildsOnceForAllTestsOfASubfolderProject) {
  const Consumer project({.engine = {.tests = "Run Other"}, .subfolder = "sub folder/engine"});
  const std::string fast = project.Accept();
  EXPECT_EQ(FilesNamed(project.repository().root() / "baselines", "perf.json").size(), 1);
  project.Commit({.steps = kSlowSteps, .tests = "Run Other"});
  project.EmptyCache();

  Ran ran = project.Ctest({}, {"-L", "perf", "-j2"});
  EXPECT_EQ(ran.StatusOf("peakgate.rebuild.perf"), "Passed") << ran;
  EXPECT_EQ(ran.Count(kBuildingTheBaseline), 1) << ran;
  EXPECT_EQ(project.Judgement("Engine.Run"), "fail rebuild " + fast);
  EXPECT_EQ(project.Judgement("Engine.Other"), "fail rebuild " + fast);
  EXPECT_EQ(project.ResultOf().findings.at(0).id, "slower-function");
  EXPECT_EQ(project.repository().Git({"status", "--porcelain"}), "");

  project.Commit({.tests = "Run"});
  ran = project.Ctest();
  EXPECT_EQ(ran.Count(kBuildingTheBaseline), 0) << ran;
  EXPECT_EQ(project.Judgement(), "pass rebuild " + fast);
}

TEST(OldSide, RecordFromOtherHardwareIsRebuiltInALinkedSha256Worktree) {
  Consumer project({.git_init = {"--object-format=sha256"}});
  const std::string fast = project.Accept();
  project.EditRecord(fast, "cpu", R"("Other CPU")");
  project.EditRecord(fast, "id", R"("other-cpu-0123abcd")");
  project.EditRecord(fast, "seconds", "1e-9");
  fs::rename(project.RecordOf(fast).parent_path().parent_path(),
             project.store() / "other-cpu-0123abcd");
  project.Commit({.steps = kSlowSteps});
  const fs::path outside = project.repository().outside();
  project.repository().Git({"worktree", "add", "--detach", outside / "linked"});
  project.Configure(outside / "linked", outside / "linked build");

  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + fast);
  EXPECT_FALSE(project.ResultOf().drift);
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_REPLAY", "off"}}), 0, {"hardware"}));
  EXPECT_EQ(project.Judgement(), "no-baseline");
}

TEST(OldSide, BaseIsTheMergeBaseUntilTheBranchAcceptsItsSlowdown) {
  const Consumer project;
  const std::string fork = project.Head();
  project.WriteEngine({.steps = 2 * kSlowSteps});
  project.repository().Commit();
  project.repository().Git({"switch", "--create", "topic", fork});
  project.Commit({.steps = kSlowSteps});
  const Variables base = {{"PEAKGATE_BASE", "main"}};
  EXPECT_TRUE(Ended(project.Ctest(base), kCtestFailed));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + fork);

  const std::string accepted = project.Accept({"--reason", "bounds checks"});
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(base), 0));
  EXPECT_EQ(project.Judgement(), "pass snapshot " + accepted);
  EXPECT_TRUE(Ended(project.Tool({"report"}, base), 0, {"Accepted", "Engine.Run*bounds checks"}));

  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", "mian"}}), kCtestFailed, {"mian*no commit"}));
}

TEST(OldSide, LostOptimisationFlagFailsAgainstARebuild) {
  // No sanitizers in the library, or the baseline would count as an unoptimised build too.
  const auto with_flags = [](const std::string& flags) {
    return Plan{.library = "set(CMAKE_CXX_FLAGS_RELEASE \"" + flags +
                           "\" CACHE STRING \"\" FORCE)\n" + Plan().library +
                           "\ntarget_compile_options(engine PRIVATE -fno-sanitize=all)"
                           "\ntarget_link_options(engine PRIVATE -fno-sanitize=all)"};
  };
  const Consumer project(with_flags("-O3"));
  const std::string optimised = project.Accept();
  project.WriteLists(with_flags(""));
  project.Commit();
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"lost -O3"}));
  EXPECT_EQ(project.ResultOf().findings.at(0).id, "unoptimized-build");
  EXPECT_EQ(project.Judgement(), "fail rebuild " + optimised);
}

TEST(OldSide, TuningThatACommitSetsFailsAgainstARebuild) {
  const Consumer project;
  const std::string base = project.Head();
  project.WriteLists({.suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine "
                                "PROPERTIES ENVIRONMENT OMP_SCHEDULE=dynamic)"});
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", base}}), kCtestFailed));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + base);
}

TEST(OldSide, FailedRebuildFallsBackToStoredNumbersAndGivesItsLog) {
  // The first commit needs a file that was never committed.
  Consumer project({.library = "include(local.cmake)\n" + Plan().library, .start = false});
  project.Write(".gitignore", "local.cmake\n");
  project.Write("local.cmake", "\n");
  project.repository().Commit();
  project.Start();
  const std::string fast = project.Accept();
  project.WriteLists({});
  project.Commit({.steps = 4 * kSlowSteps});
  project.EmptyCache();

  const Ran ran = project.Ctest();
  EXPECT_EQ(project.Judgement(), "fail stored " + fast);
  EXPECT_EQ(ran.Count("Configuring the baseline"), 1) << ran;
  const std::vector<fs::path> logs = FilesNamed(project.cache() / "rebuilds", "log.txt");
  ASSERT_EQ(logs.size(), 1);
  EXPECT_THAT(ReadFile(logs[0]), testing::HasSubstr("local.cmake"));
  EXPECT_TRUE(Ended(ran, kCtestFailed, {"REBUILD*FAILED"}));
  EXPECT_THAT(MessageOf(project.ResultOf()), testing::HasSubstr(logs[0]));
}

TEST(OldSide, DamagedSnapshotIsNoticedAndRebuilt) {
  const Consumer project;
  const std::string fast = project.Accept();
  project.Commit({.steps = kSlowSteps});
  // With the slow library in its place, an unchecked snapshot would pass.
  WriteFileAtomically(FilesNamed(project.cache() / "snapshots", "libengine.so").at(0),
                      ReadFile(project.build() / "libengine.so"));
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"damaged"}));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + fast);
}

TEST(OldSide, ShallowCloneUsesTheSnapshotThenFetchesThenHasOnlyTheNumbers) {
  Consumer project;
  const std::string fast = project.Accept();
  project.WriteEngine({.steps = 4 * kSlowSteps});
  project.repository().Commit();
  const fs::path outside = project.repository().outside();
  project.repository().Git({"clone", "--depth=1", "--no-local", ".", outside / "clone"});
  project.Configure(outside / "clone", outside / "clone build");
  for (const char* method : {"fail snapshot ", "fail rebuild "}) {
    EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"This clone is shallow"}));
    EXPECT_EQ(project.Judgement(), method + fast);
    project.EmptyCache();
  }
  project.repository().Git({"-C", outside / "clone", "remote", "remove", "origin"});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"git fetch --unshallow"}));
  EXPECT_EQ(project.Judgement(), "fail stored " + fast);
}

TEST(OldSide, SquashedRecordIsRebuiltFromTheCommitThatAddedIt) {
  const Consumer project({.engine = {.steps = kSlowSteps}});
  const ScratchRepository& repository = project.repository();
  repository.Git({"switch", "--create", "topic"});
  project.Commit({.steps = kFastSteps});
  project.Accept();
  repository.Commit();
  repository.Git({"switch", "main"});
  repository.Git({"merge", "--squash", "topic"});
  const std::string squash = repository.Commit("squash");
  repository.Git({"branch", "-D", "topic"});
  repository.Git({"reflog", "expire", "--expire=now", "--all"});
  repository.Git({"gc", "--prune=now"});
  project.Commit({.steps = kSlowSteps});
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"squashed"}));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + squash);
}

TEST(OldSide, WithReplayOffOnlyStoredNumbersCount) {
  Consumer project({.engine = {.steps = kSlowSteps}});
  const std::string commit = project.Accept();
  project.Set("PEAKGATE_REPLAY", "off");
  // The old side would crash if it were started.
  project.Set("ENGINE_CRASHES_AT", std::to_string(kSlowSteps));
  project.Commit({.steps = kSlowSteps / 20});
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"stored"}));
  EXPECT_EQ(project.Judgement(), "improved stored " + commit);
  project.Commit({.steps = kSlowSteps * 20});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"replay is switched off"}));
  EXPECT_EQ(project.Judgement(), "fail stored " + commit);
}

TEST(OldSide, DriftIsReportedAndFailsOnRequestOrWithAChangedCompiler) {
  const Consumer project;
  const std::string commit = project.Accept();
  project.EditRecord(commit, "seconds", "1e-7");
  project.EditRecord(commit, "spread", "0.01");
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"drift"}));
  EXPECT_EQ(project.Judgement(), "pass snapshot " + commit);
  EXPECT_TRUE(project.ResultOf().drift);
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"The machine is slower"}));

  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_FAIL_ON", "drift"}}), kCtestFailed));
  EXPECT_TRUE(project.ResultOf().drift);

  project.EditRecord(commit, "compiler", R"("GNU 4.8.5")");
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                    {"the compiler was GNU 4.8.5", "today's compiler*[dependency-changed]"}));
  EXPECT_TRUE(project.ResultOf().drift);
}

}  // namespace
}  // namespace peakgate
