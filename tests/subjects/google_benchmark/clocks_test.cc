// No clock, flag or version string is believed alone.

#include <gmock/gmock.h>

#include "gate/judged.h"
#include "gate/regression/benchmark_files.h"
#include "subjects/google_benchmark/program.h"
#include "subjects/google_benchmark/rows.h"
#include "subjects/worker_fault.h"

namespace peakgate::gbench {
namespace {

using Rows = std::vector<std::string>;

Rows Five(double real, double cpu, const std::string& name = "A", const std::string& more = "") {
  Rows rows(5, RowText(name, real, cpu, more));
  return rows;
}

Rows With(Rows rows, const std::string& ending) {
  rows.push_back(RowText("A", 0, 0, ending));
  return rows;
}

Result Compare(const Rows& before, const Rows& after, const std::string& old_version = "",
               const std::string& new_version = "") {
  const FileComparison files =
      CompareFiles(ParseBenchmarkFile(FileText(before, old_version), "old").benchmarks.at(0),
                   ParseBenchmarkFile(FileText(after, new_version), "new").benchmarks.at(0), 0.03);
  return JudgedResult({.tolerance = 0.03, .baselines = {{.label = "old", .files = files}}});
}

TEST(GbenchClocks, MoreTimeThanItsProcessRanIsAFault) {
  const std::string script =
      R"(for word; do case $word in --benchmark_out=*) echo "$0" >"${word#*=}";; esac; done)";
  const Project project;
  const auto run = [&](double nanoseconds) {
    const std::string report = FileText({RowText("A", nanoseconds, 1)});
    ProgramRunner runner("A", {"old", {{"sh", "-c", script, report}}}, {}, project);
    return runner.Traced(Role::kOld, {}, nullptr);
  };
  EXPECT_TRUE(run(1).benchmark.Ran());
  EXPECT_THAT([&] { run(1e14); },
              testing::ThrowsMessage<WorkerFault>(testing::HasSubstr("PauseTiming")));
}

TEST(GbenchClocks, RealTimeThatGrowsAloneIsNoPass) {
  const Result result = Compare(Five(1e6, 5100), Five(3e6, 5100));
  EXPECT_EQ(result.verdict, Verdict::kInconclusive);
  EXPECT_THAT(result.summary, testing::HasSubstr("real time +200"));
}

TEST(GbenchClocks, CoarseCpuClockGivesWayToRealTime) {
  constexpr double kTick = 15625;  // of Windows, over 1,000 iterations
  EXPECT_EQ(Compare(Five(23000, kTick), Five(23100, 2 * kTick)).verdict, Verdict::kPass);
  EXPECT_EQ(Compare(Five(8000, kTick), Five(23000, kTick)).verdict, Verdict::kFail);
  EXPECT_EQ(Compare(Five(900, 0), Five(2700, 0)).verdict, Verdict::kFail);
  EXPECT_EQ(Compare(Five(9000, kTick), Five(9000, 0)).verdict, Verdict::kPass);
}

TEST(GbenchClocks, RepetitionsThatRanAreJudgedAndTheSameErrorOnBothSidesIsASkip) {
  const std::string skip = R"("skipped": true, "skip_message": "no more input")";
  const std::string error = R"("error_occurred": true, "error_message": "no AVX-512")";
  EXPECT_EQ(Compare(Five(100, 100), With(Five(300, 300), skip)).verdict, Verdict::kFail);
  EXPECT_EQ(Compare(With({}, error), With({}, error)).verdict, Verdict::kSkipped);
  EXPECT_EQ(Compare(Five(100, 100), With({}, error)).verdict, Verdict::kFail);
  EXPECT_EQ(Compare(With({}, error), With(Five(100, 100), error)).verdict, Verdict::kFail);
}

TEST(GbenchClocks, ProjectsOwnTagIsNotTakenForTheLibrarysVersion) {
  const auto threaded = [](double real) {
    return Five(real, 1000, "A/real_time/threads:2", R"("threads": 2)");
  };
  for (const char* tag : {"v1.2.0-1-g0123abcd", "v7.1.0", "v0.0.0"}) {
    EXPECT_EQ(Compare(threaded(1010), threaded(1010), "v1.9.5", tag).verdict, Verdict::kPass)
        << tag;
  }
  // Times that are averaged over the threads refute the tag, for the side that shows nothing too.
  EXPECT_EQ(Compare(threaded(505), threaded(505), "v1.8.5", "v1.9.1").verdict, Verdict::kPass);
  EXPECT_EQ(Compare(threaded(505), threaded(1010), "v1.9.1", "v1.9.2").verdict, Verdict::kFail);
}

}  // namespace
}  // namespace peakgate::gbench
