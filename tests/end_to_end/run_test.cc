// `peakgate run` and `peakgate calibrate`, which start the tests without ctest.

#include "core/results/result_files.h"
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

std::map<std::string, std::string> VerdictsIn(const Consumer& project) {
  std::map<std::string, std::string> verdicts;
  for (const Result& result : ReadResults(project.build())) {
    verdicts[result.test] += fmt::format("{} {};", result.assertion, NameOf(result.verdict));
  }
  return verdicts;
}

// Logs each start of the program, and each time that main ends.
constexpr const char* kLoggingMain = R"(#include <gtest/gtest.h>
#include <unistd.h>
#include <fstream>
#include <thread>
void Log(const char* word) { std::ofstream(std::getenv("MAIN_LOG"), std::ios::app) << word << '\n'; }
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (std::getenv("WITH_THREAD")) std::thread(::pause).detach();
  Log("start");
  const int status = RUN_ALL_TESTS();
  Log("end");
  return std::getenv("MAIN_FAILS") && GTEST_FLAG_GET(list_tests) == false ? 3 : status;
})";

TEST(Run, GivesTheVerdictsOfCtestAndNamesASharedCauseOnce) {
  const std::string kept = "A B C Skips Crashes Wrong DISABLED_Off";
  Consumer project({.engine = {.tests = "A B C Dropped"}});
  project.Set("PEAKGATE_FAIL_ON", "none");  // the new tests could have replaced the dropped one
  project.Accept();
  project.Commit({.steps = kSlowSteps, .tests = kept});

  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed));
  const auto of_ctest = VerdictsIn(project);
  EXPECT_EQ(project.ResultOf("Engine.C").same_cause_as, "Engine.A");
  fs::remove_all(ResultsFolder(project.build()));
  const Ran ran = project.Tool({"run"});
  EXPECT_TRUE(Ended(ran, 1,
                    {"FAILED: perf.Engine.A", "killed by signal 6", "the result is wrong",
                     "perf: Engine.Dropped", "Ran 7 tests"}));
  EXPECT_EQ(VerdictsIn(project), of_ctest);
  EXPECT_EQ(ran.Count("See what changed"), 1) << ran;
  EXPECT_TRUE(Ended(ran, 1, {"The same cause fails 2 more"}));
  EXPECT_EQ(project.ResultOf("Engine.B").findings.at(0).id, "slower-function");

  // Alone, a test gets a search of its own.
  EXPECT_TRUE(Ended(project.Tool({"run", "--tests", "perf.Engine.C"}), 1, {"of the slowdown"}));
  EXPECT_EQ(project.ResultOf("Engine.C").same_cause_as, "");

  // A failed perf assertion does not hide the test's other failure.
  EXPECT_TRUE(Ended(project.Tool({"run", "--tests", "*.Wrong"}, {{"PEAKGATE_STRICT", "1"}}), 1,
                    {"FAILED: 2 fail", "the result is wrong"}));
}

TEST(Run, ShardsDivideTheTestsAndBadOptionsAreNamed) {
  const Consumer project({.engine = {.tests = "A B C D E"}});
  EXPECT_TRUE(
      Ended(project.Tool({"run", "--shard", "1/2"}), 0, {"NOTHING WAS JUDGED", "Ran 3 tests"}));
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"2 tests with no result", "perf: Engine.B"}));
  EXPECT_TRUE(Ended(project.Tool({"run", "--shard", "2/2"}), 0, {"Ran 2 tests"}));
  EXPECT_EQ(project.Tool({"report"}).Count("no result"), 0);
  EXPECT_EQ(VerdictsIn(project).size(), 5);
  EXPECT_TRUE(Ended(project.Tool({"run", "--shard", "9/9"}), 0, {"Ran 0 tests"}));
  EXPECT_TRUE(Ended(project.Tool({"run"}, {{"PEAKGATE_STRICT", "1"}}), 1, {"FAILED: 5 fail"}));
  EXPECT_TRUE(Ended(project.Tool({"run"}, {{"ENGINE_GLOBAL", "fails"}}), 1, {"failed a check"}));
  for (const char* shard : {"0/2", "3/2", "2", "a/b", "1.5/2", ""}) {
    EXPECT_TRUE(Ended(project.Tool({"run", "--shard", shard}), 2, {"--shard"})) << shard;
  }
  EXPECT_TRUE(Ended(project.Tool({"run", "--tests", "Nothing*"}), 2, {"no test*Nothing"}));
  EXPECT_TRUE(Ended(project.Tool({"run", "--label", "gpu"}), 2, {"no test*gpu"}));
  EXPECT_TRUE(Ended(project.Tool({"run"}, {{"PEAKGATE_BUDGET", "soon"}}), 2, {"PEAKGATE_BUDGET"}));
}

TEST(Run, HonoursPropertiesAndLeavesFixturesToCtest) {
  const auto with_properties = [](const std::string& properties) {
    return Plan{.engine = {.tests = "Invocation Run"},
                .suites =
                    "add_test(NAME make COMMAND ${CMAKE_COMMAND} -E touch made)\n"
                    "set_tests_properties(make PROPERTIES FIXTURES_SETUP data)\n"
                    "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine\n"
                    "  EXTRA_ARGS --size=9 LABELS quick PROPERTIES " +
                    properties + ")"};
  };
  const Consumer project(with_properties("TIMEOUT 1 ENVIRONMENT \"ENGINE_GREETING=hello there\""));
  EXPECT_TRUE(Ended(project.Tool({"run", "--verbose", "--label", "quick"},
                                 {{"ENGINE_HANGS_AT", std::to_string(kFastSteps)}}),
                    1, {"greeting <hello there>", "argument <--size=9>", "Engine.Run*TIMEOUT"}));

  project.WriteLists(with_properties("FIXTURES_REQUIRED data"));
  project.Commit();
  const Ran ran = project.Tool({"run", "--tests", "*.Run"});
  EXPECT_TRUE(Ended(ran, 0, {"has the property*, so ctest runs it", "Ran 1 test"}));
  EXPECT_EQ(ran.StatusOf("perf.Engine.Invocation"), "absent");
  EXPECT_TRUE(fs::remove(project.build() / "made"));
  project.Accept();
  EXPECT_TRUE(fs::exists(project.build() / "made"));
}

TEST(Run, SharesStartsUnlessTheProgramHasAThreadAndCalibratesEachTest) {
  constexpr int kTests = 12;
  Consumer project({.engine = {.tests = "A B C D E F G H I J K L"},
                    .suites = "add_executable(perf main.cc ${engine_suite})\n"
                              "target_link_libraries(perf PRIVATE engine)\n"
                              "peakgate_discover_tests(perf)",
                    .start = false});
  const fs::path log = project.repository().outside() / "log";
  project.Set("MAIN_LOG", log);
  project.Write("main.cc", kLoggingMain);
  project.repository().Commit();
  project.Start();
  WriteFileAtomically(log, "");
  project.Accept();
  const auto logged = [&](const Words& arguments, const Variables& variables) {
    WriteFileAtomically(log, "");
    EXPECT_TRUE(Ended(project.Tool(arguments, variables), 0, {"PASSED"}));
    return Ran{.text = ReadFile(log)};
  };
  // Each test has at least six workers.
  EXPECT_GT(logged({"run", "--tests", "*.A:*.B:*.C"}, {{"WITH_THREAD", "1"}}).Count("start"),
            3 * 7);
  if (!kIsSanitized) {
    const Ran shared = logged({"run"}, {});
    // Without sharing, each would take its own start, two traced ones and six workers.
    EXPECT_LT(shared.Count("start"), kTests * (3 + 6));
    EXPECT_EQ(shared.Count("end"), 2 + 3 * kTests) << "with the listings";
  }
  EXPECT_TRUE(Ended(project.Tool({"run", "--tests", "*.C"}, {{"MAIN_FAILS", "1"}}), 1,
                    {"status 3 after the test"}));

  const auto verdicts = VerdictsIn(project);
  const Ran ran = project.Tool({"calibrate", "--tests", "*.A:*.B"});
  EXPECT_TRUE(Ended(ran, 0, {"Engine.A*%*50%*+5", "Engine.B", "quiet enough for every tolerance"}));
  EXPECT_TRUE(Ended(project.Tool({"calibrate", "--tests", "*.A"}, {{"PEAKGATE_TOLERANCE", "0"}}), 0,
                    {"Engine.A*too long", R"("tests":"Engine.A","tolerance":"*%")"}));
  EXPECT_EQ(VerdictsIn(project), verdicts);
  EXPECT_EQ(project.Records().size(), 1);
}

}  // namespace
}  // namespace peakgate
