// Replay on programs with ordinary habits: unchanged they pass, and slower they fail.

#include <fmt/format.h>

#include "core/results/result_files.h"
#include "end_to_end/consumer.h"

namespace peakgate {
namespace {

Plan HabitsPlan(const std::string& filter) {
  return {.suites = fmt::format("add_executable(perf ${{habits_suite}})\n"
                                "target_link_libraries(perf engine dl peakgate::main)\n"
                                "peakgate_discover_tests(perf TEST_FILTER {})",
                                filter)};
}

void WriteUnlisted(const Consumer& project, int steps) {
  project.Write("steps.txt", std::to_string(steps));
  project.Write(
      "program.cc",
      fmt::format("#include \"engine.h\"\nint main() {{ EngineSpin({}); }}\n", 1000 * steps));
}

void ExpectAll(const Consumer& project, Verdict verdict, const Ran& ran) {
  const std::vector<Result> results = ReadResults(project.build());
  EXPECT_EQ(results.size(), 11U) << ran;
  for (const Result& result : results) {
    EXPECT_TRUE(result.verdict == verdict && !result.is_fault) << MessageOf(result);
  }
}

TEST(Habits, NoneHidesASlowdownOrRaisesAnAlarm) {
  Plan plan = HabitsPlan("Habit.*");
  plan.suites += R"(
add_library(plugin MODULE engine.cc)
add_executable(program program.cc engine.cc)
add_dependencies(perf plugin program))";
  plan.start = false;
  Consumer project(plan);
  const fs::path temporary = project.repository().outside() / "tmp";
  fs::create_directory(temporary);
  project.Set("TMPDIR", temporary);
  project.Set("ENGINE_DATA", project.source() / "steps.txt");
  WriteUnlisted(project, kFastSteps);
  project.repository().Commit();
  project.Start();
  project.Accept();
  ExpectAll(project, Verdict::kPass, project.Ctest());

  WriteUnlisted(project, kSlowSteps);
  project.Commit({.steps = kSlowSteps});
  const Ran slower = project.Ctest();
  ExpectAll(project, Verdict::kFail, slower);
  EXPECT_TRUE(
      Ended(slower, kCtestFailed,
            {"steps.txt differs from the baseline's", "libplugin.so differs from the baseline's",
             "program differs from the baseline's"}));
  for (const fs::directory_entry& entry : fs::directory_iterator(temporary)) {
    EXPECT_FALSE(entry.path().filename().string().starts_with("habit")) << entry.path();
  }
}

TEST(Habits, TestThatBuildsOnAnEarlierOneIsReplayedWithIt) {
  const Consumer project(HabitsPlan("Order.*"));
  const std::string baseline = project.Accept();
  project.Commit({.steps = kSlowSteps});
  project.Binary({"--gtest_filter=Order.*"});
  EXPECT_EQ(project.Judgement("Order.BuildsOnIt"), "fail snapshot " + baseline);
}

TEST(Habits, BiasThatTheControlShowsIsAllowedForAndASlowdownBeyondItFails) {
  const Consumer project(HabitsPlan("Bias.*"));
  project.Accept();
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"The baseline's own time changes"}));
  EXPECT_NEAR(ByName(project.ResultOf("Bias.IsSlowerInTodaysFolder").figures).at("bias"), 3, 1);
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST(Habits, WorkloadThatIsNotReachedIsGoneAndALooserToleranceIsShown) {
  const Consumer project(HabitsPlan("Reach.*"));
  project.Accept();
  project.Commit({.threads = 2});
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"[second] is gone", "40% to 80%"}));
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0,
                    {"Gone:", "perf: Reach.* [second]", "Loosened", "[first]: *40% to 80%"}));
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_FAIL_ON", "gone"}}), kCtestFailed));
  project.Accept();
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_STRICT", "1"}}), 0));
}

TEST(Habits, InstalledCopyOfTheProjectsLibraryIsRefused) {
  Consumer project;
  const fs::path installed = project.repository().outside() / "installed";
  fs::create_directory(installed);
  fs::copy_file(project.build() / "libengine.so", installed / "libengine.so");
  project.Accept();
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest({{"LD_LIBRARY_PATH", installed}}), kCtestFailed,
                    {"installed/libengine.so in place of"}));
}

}  // namespace
}  // namespace peakgate
