// Green means judged: what was not run, not replayed or not of this build never counts as a pass.

#include "end_to_end/consumer.h"

namespace peakgate {
namespace {

const Variables kFailOnGone = {{"PEAKGATE_FAIL_ON", "gone"}};

TEST(Judged, DeletedAndDisabledTestsAreGoneUntilARecordAcceptsIt) {
  const Consumer project({.engine = {.tests = "Run Deleted Off Filtered"}});
  const std::string first = project.Accept();
  project.WriteLists({.suites = "add_executable(perf ${engine_suite})\n"
                                "target_link_libraries(perf engine peakgate::main)\n"
                                "peakgate_discover_tests(perf TEST_FILTER -*Filtered)"});
  project.Commit({.tests = "Run DISABLED_Off Filtered"});
  const Ran ran = project.Ctest();
  EXPECT_TRUE(Ended(ran, 0, {"Engine.Deleted is gone", "Engine.Off is gone"}));
  EXPECT_EQ(ran.Count("Filtered is gone"), 0);
  EXPECT_EQ(project.Ctest(kFailOnGone).StatusOf("peakgate.gone.perf"), "Failed");
  // As with a record from other hardware, the old program is asked.
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", first}}, {"-R", "gone"}), 0,
                    {"Engine.Deleted is gone"}));
  project.Ctest(kFailOnGone, {"-R", "gone"});
  for (const char* format : {"text", "markdown", "html", "junit", "json"}) {
    EXPECT_TRUE(Ended(project.Tool({"report", "--format", format}), 1, {"perf: Engine.Deleted"}));
  }

  project.Accept({"--tests", "*.Run:*.Off"});
  const Ran partly = project.Ctest(kFailOnGone);
  EXPECT_TRUE(Ended(partly, kCtestFailed, {"Engine.Deleted is gone"}));
  EXPECT_EQ(partly.Count("Off is gone"), 0);
  EXPECT_TRUE(Ended(project.Tool({"record", "--tests", "*.Deleted"}), 0, {"Engine.Deleted*gone"}));
  EXPECT_TRUE(Ended(project.Ctest(kFailOnGone), 0));
}

TEST(Judged, BaseRevisionWithNoRecordIsRebuiltWithItsGitHistoryAndShowsWhatIsGone) {
  Consumer project({.engine = {.tests = "Run Deleted"},
                    .library = "execute_process(COMMAND git describe --always WORKING_DIRECTORY "
                               "\"${CMAKE_SOURCE_DIR}\" COMMAND_ERROR_IS_FATAL ANY)\n"
                               "add_library(engine SHARED engine.cc)"});
  const std::string base = project.Head();
  project.Set("PEAKGATE_BASE", base);
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"Engine.Deleted is gone"}));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + base);
}

TEST(Judged, BaselineThatCannotBeRunIsNoPass) {
  Consumer project({.library = "include(\"${CMAKE_SOURCE_DIR}/untracked.cmake\")", .start = false});
  project.Write(".gitignore", "untracked.cmake\n");
  project.Write("untracked.cmake", "add_library(engine SHARED engine.cc)\n");
  project.repository().Commit();
  project.Start();
  const std::string baseline = project.Accept();
  project.Commit();
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_FAIL_ON", "none"}}), 0));
  EXPECT_EQ(project.Judgement(), "inconclusive stored " + baseline);
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"could not be run", "the rebuild failed"}));
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"no-replay", "peakgate record"}));
  EXPECT_TRUE(
      Ended(project.Ctest({{"PEAKGATE_FAIL_ON", "no-replay"}, {"PEAKGATE_REPLAY", "off"}}), 0));
}

TEST(Judged, ResultOfAnotherBuildCountsForNothingAndOneOfAnotherCallCounts) {
  const Consumer project({.engine = {.tests = "Run Other"}});
  project.Accept();
  project.Ctest({}, {"-R", "Run"});
  project.Ctest({}, {"-R", "Other"});
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"PASSED: 2 pass"}));
  project.Commit({.steps = kFastSteps + 1, .tests = "Run Other"});
  EXPECT_TRUE(Ended(project.Tool({"report"}), 2, {"every result comes from an earlier build"}));
  project.Ctest({}, {"-R", "Run"});
  EXPECT_TRUE(
      Ended(project.Tool({"report"}), 0, {"PASSED: 1 pass", "Stale", "perf: Engine.Other"}));
}

TEST(Judged, EachBranchKeepsWhatItAcceptedAndShowsItsReplayedFigure) {
  Consumer project({.engine = {.tests = "Run DataFile"}, .start = false});
  project.Write("steps.txt", std::to_string(kFastSteps));
  project.Set("ENGINE_DATA", project.source() / "steps.txt");
  const ScratchRepository& repository = project.repository();
  repository.Commit();
  project.Start();
  project.Accept();
  const std::string base = repository.Commit();

  project.Commit({.steps = kSlowSteps, .tests = "Run DataFile"});
  project.Accept();
  const std::string one = repository.Commit();
  repository.Git({"checkout", "--quiet", "--detach", base});
  project.Write("steps.txt", std::to_string(kSlowSteps));
  project.Commit();
  // A stored number from a slow moment must not show in the accepted figure.
  project.EditRecord(project.Accept(), "seconds", "1");
  repository.Commit();
  repository.Git({"merge", "--quiet", "--no-edit", one});
  project.Build();
  const Ran ran = project.Ctest({{"PEAKGATE_BASE", base}, {"PEAKGATE_STRICT", "0"}});
  for (const char* test : {"Engine.Run", "Engine.DataFile"}) {
    EXPECT_EQ(project.ResultOf(test).verdict, Verdict::kPass) << ran;
    EXPECT_NEAR(ByName(project.ResultOf(test).figures).at("accepted_ratio"), 5, 2) << test;
  }
}

}  // namespace
}  // namespace peakgate
