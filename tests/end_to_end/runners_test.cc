// peakgate among GoogleTest's and ctest's own features.

#include <algorithm>
#include <future>

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/lock/machine_lock.h"

namespace peakgate {
namespace {

TEST(Runners, EveryKindOfTestIsReplayedBesideUnitTestsUnderTheUsersMain) {
  const Consumer project({.suites = R"(
add_executable(perf ${kinds_suite})
target_link_libraries(perf PRIVATE engine peakgate::peakgate)
include(GoogleTest)
gtest_discover_tests(perf TEST_FILTER "Unit.*:PerfFixture.*")
peakgate_discover_tests(perf TEST_FILTER "*Perf*"))"});
  const std::string fast = project.Accept();
  Ran ran = project.Ctest();
  EXPECT_TRUE(Ended(ran, 0));
  EXPECT_EQ(ran.StatusOf("Unit.SpinRepeats"), "Passed");
  EXPECT_EQ(ran.StatusOf("perf.Unit.SpinRepeats"), "absent");
  EXPECT_EQ(ran.StatusOf("PerfFixture.Runs"), "Skipped") << ran;
  EXPECT_EQ(ran.Count("went on"), 1) << ran;
  const Words tests = {"PerfFixture.Runs", "Bytes/PerfValues.Runs/0", "PerfTypes/0.Runs"};
  for (const std::string& test : tests) EXPECT_EQ(project.Judgement(test), "pass snapshot " + fast);
  EXPECT_EQ(ran.StatusOf("perf.PerfLoop.Named"), "Passed");
  EXPECT_EQ(project.ResultsOf("PerfLoop.Named").size(), 2);
  for (const Result& result : project.ResultsOf("PerfLoop.Named")) {
    EXPECT_EQ(result.verdict, Verdict::kPass) << result.key;
  }

  const Ran unit = project.Ctest({}, {"-R", "^Unit", "--show-only=json-v1"});
  EXPECT_TRUE(Ended(unit, 0, {"Unit.SpinRepeats"}));
  EXPECT_EQ(unit.Count("RUN_SERIAL") + unit.Count("LABELS"), 0) << unit;

  EXPECT_TRUE(Ended(project.Binary({"--gtest_filter=Nameless.Loop"}), 1, {"Name("}));

  project.Commit({.steps = kSlowSteps});
  ran = project.Ctest({}, {"-L", "perf", "-R", "Runs"});
  EXPECT_TRUE(Ended(ran, kCtestFailed, {"note 42"}));
  EXPECT_EQ(ran.Count("went on"), 0);
  for (const std::string& test : tests) EXPECT_EQ(project.Judgement(test), "fail snapshot " + fast);
}

TEST(Runners, GoogleTestsFlagsWorkAndWorkersLeaveTheReportAlone) {
  const Consumer project({.engine = {.tests = "Run Other"}});
  const std::string pass = "pass snapshot " + project.Accept();
  const fs::path report = project.repository().outside() / "report.xml";
  const Ran repeated = project.Binary(
      {"--gtest_repeat=2", "--gtest_shuffle", "--gtest_output=xml:" + report.string()});
  EXPECT_TRUE(Ended(repeated, 0));
  EXPECT_EQ(repeated.Count("[       OK ]"), 4) << repeated;
  const auto passed = testing::Field(&Result::verdict, Verdict::kPass);
  EXPECT_THAT(project.ResultsOf("Engine.Run"), testing::ElementsAre(passed, passed));
  EXPECT_THAT(project.ResultsOf("Engine.Other"), testing::ElementsAre(passed, passed));
  EXPECT_THAT(ReadFile(report), testing::HasSubstr(R"(<testsuites tests="2" failures="0")"));

  // A worker has one test, so it would find nothing in the second shard.
  fs::remove_all(project.build() / "peakgate/results");
  const fs::path reports = project.repository().outside() / "reports/";
  const Ran shard = project.Binary({}, {{"GTEST_TOTAL_SHARDS", "2"},
                                        {"GTEST_SHARD_INDEX", "1"},
                                        {"GTEST_OUTPUT", "xml:" + reports.string()}});
  EXPECT_TRUE(Ended(shard, 0));
  EXPECT_EQ(project.Judgement("Engine.Other"), pass);
  EXPECT_TRUE(project.ResultsOf("Engine.Run").empty());
  EXPECT_EQ(FilesNamed(reports, "*.xml").size(), 1);
}

TEST(Runners, PrintingBodyAndRelativePathWorkUnderReplay) {
  Consumer project({.engine = {.tests = "Prints RelativeFile"},
                    .suites = R"(
peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine
  PROPERTIES WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/data"))",
                    .start = false});
  project.Write("data/steps.txt", "2000");
  project.repository().Commit();
  project.Start();
  const std::string pass = "pass snapshot " + project.Accept();
  const Ran ran = project.Ctest();
  EXPECT_EQ(ran.StatusOf("perf.Engine.Prints"), "Passed") << ran;
  EXPECT_EQ(project.Judgement("Engine.Prints"), pass);
  EXPECT_EQ(project.Judgement("Engine.RelativeFile"), pass);
}

TEST(Runners, CMakeOptionsReachTheTestsAndTheLibrary) {
  Plan plan{.engine = {.tests = "Invocation Alignment"},
            .suites = R"(
peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine LABELS nightly slow
  PROPERTIES ENVIRONMENT "ENGINE_GREETING=good day" TIMEOUT 987
  EXTRA_ARGS "--data=a b" [[say "$x"]]))",
            .start = false};
  Consumer project(plan);
  EXPECT_TRUE(Ended(project.Start(), 0, {"align"}));
  EXPECT_TRUE(Ended(project.Ctest({}, {"-L", "^nightly$", "-L", "^slow$", "-L", "^perf$"}), 0,
                    {"greeting <good day>", "argument <--data=a b>", "argument <say \"$x\">",
                     "timeout*987", "offsets 0"}));
  EXPECT_TRUE(Ended(project.Ctest({}, {"--show-only=json-v1"}), 0, {"RUN_SERIAL"}));

  plan.suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine NO_ALIGN)";
  project.WriteLists(plan);
  project.Build();
  const Ran unaligned = project.Ctest();
  EXPECT_TRUE(Ended(unaligned, 0, {"offsets "}));
  EXPECT_EQ(unaligned.Count("offsets 0"), 0) << unaligned;

  plan.suites =
      "target_compile_options(engine PRIVATE -falign-functions=16)\n"
      "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine)";
  project.WriteLists(plan);
  project.Build();
  EXPECT_EQ(project.Ctest().Count("offsets 0"), 0);
}

TEST(Runners, TheReportAgreesWithCtestOnWhatHappensOutsideATest) {
  const Consumer project;
  EXPECT_EQ(project.Ctest({{"ENGINE_GLOBAL", "skips"}}).StatusOf("perf.Engine.Run"), "Skipped");
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"NOTHING WAS JUDGED"}));
  EXPECT_TRUE(
      Ended(project.Ctest({{"ENGINE_GLOBAL", "skips"}, {"PEAKGATE_STRICT", "1"}}), kCtestFailed));
  EXPECT_TRUE(Ended(project.Ctest({{"ENGINE_GLOBAL", "fails"}}), kCtestFailed));
  EXPECT_TRUE(Ended(project.Tool({"report"}), 1, {"failed a check"}));

  EXPECT_TRUE(Ended(project.Ctest(), 0));
  fs::remove(project.build() / "perf");
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"perf_NOT_LISTED"}));
  EXPECT_TRUE(Ended(project.Tool({"report"}), 1, {"is not built"}));
}

TEST(Runners, ARegressionAssertionOutsideTheFilterIsAnError) {
  const Consumer project({.engine = {.tests = "Run Other"},
                          .suites = "add_executable(perf ${engine_suite})\n"
                                    "target_link_libraries(perf engine GTest::gtest_main)\n"
                                    "peakgate_discover_tests(perf TEST_FILTER *.Run)"});
  EXPECT_TRUE(
      Ended(project.Binary({"--gtest_filter=*.Other"}), 1, {"TEST_FILTER*leaves this test out"}));
}

TEST(Runners, TwoBuildFoldersNeverMeasureAtOnce) {
  Consumer project({.engine = {.tests = "Logs"}});
  const fs::path outside = project.repository().outside();
  project.Set("ENGINE_LOG", outside / "calls.txt");
  project.Set(kLockHeldVariable, "");
  const Command first = project.CtestCommand();
  project.Configure(project.source(), outside / "second build");
  auto other = std::async(std::launch::async, RunToEnd, first);
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_CACHE", outside / "second cache"}}), 0));
  EXPECT_TRUE(Ended(other.get(), 0));

  Words turns = Split(ReadFile(outside / "calls.txt"), '\n');
  turns.erase(std::unique(turns.begin(), turns.end()), turns.end());
  EXPECT_EQ(turns.size(), 2) << Join(turns, " ");
}

}  // namespace
}  // namespace peakgate
