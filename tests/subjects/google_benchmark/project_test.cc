#include <gmock/gmock.h>

#include "end_to_end/consumer.h"
#include "main_build.h"
#include "subjects/google_benchmark/benchmark_file.h"
#include "subjects/google_benchmark/rows.h"

namespace peakgate::gbench {
namespace {

constexpr const char* kSpin = "Spin<a::b, c[1]*(x+y)>/-1";
constexpr const char* kFragile = "Fragile/repeats:2/manual_time";

std::string WorkSource(bool worse) {
  return fmt::format(
      "unsigned long Work() {{\n"
      "  unsigned long x = 1;\n"
      "  for (int i = 0; i < {}; ++i) {{ x = x * x + 1; asm volatile(\"\" : \"+r\"(x)); }}\n"
      "  return x;\n"
      "}}\n"
      "int SleepMicroseconds() {{ return {}; }}\n"
      "bool Breaks() {{ return {}; }}\n",
      worse ? 20000 : 2000, worse ? 20000 : 0, worse);
}

// TEST_BENCHMARK_PREFIX names another release of the library.
Plan BenchmarkPlan(const std::string& options) {
  std::string place;
  fs::path fixture = PEAKGATE_BENCHMARK_FIXTURE;
  if (const std::optional<std::string> prefix = GetVariable("TEST_BENCHMARK_PREFIX")) {
    place = fmt::format("PATHS [[{}]] NO_DEFAULT_PATH", *prefix);
    fixture = fs::path(kPeakgateSource) / "tests/subjects/google_benchmark/fixture.cc";
  }
  return {.library = "add_library(work SHARED work.cc)",
          .suites = fmt::format("find_package(benchmark REQUIRED {})\n"
                                "add_executable(bench [[{}]])\n"
                                "target_link_libraries(bench work benchmark::benchmark)\n"
                                "set_target_properties(bench PROPERTIES LINKER_LANGUAGE CXX\n"
                                "                      BUILD_RPATH_USE_ORIGIN ON)\n"
                                "peakgate_add_benchmarks(bench {})",
                                place, fixture.string(), options),
          .start = false};
}

std::string StartProject(Consumer& project) {
  project.Write("work.cc", WorkSource(false));
  project.repository().Commit();
  // Never with sanitizers: an imported record counts as a plain Release build.
  project.Configure(project.source(), project.build(), {"-DCMAKE_CXX_FLAGS="});
  return project.Head();
}

Ran RunCompareTool(const Consumer& project, const Words& arguments, const Variables& extra = {}) {
  return RunToEnd(project.CompareCommand(arguments, extra));
}

TEST(GbenchProject, RecordsReplaysAndComparesAnUnmodifiedProgram) {
  Consumer project(BenchmarkPlan(""));
  const std::string first = StartProject(project);
  const Ran unrecorded = project.Ctest();
  EXPECT_TRUE(Ended(unrecorded, 0, {"tests failed out of 5", "bench.Crash/manual_time #2"}));
  EXPECT_EQ(unrecorded.StatusOf("bench.Nap"), "Skipped");
  project.Accept();
  EXPECT_TRUE(Ended(project.Ctest({}, {"-E", "Nap"}), 0));
  EXPECT_EQ(project.Judgement(kSpin), "pass snapshot " + first);
  EXPECT_EQ(project.Judgement(kFragile), "pass snapshot " + first);
  const fs::path old_folder = project.repository().outside() / "old one";
  fs::create_directory(old_folder);
  for (const char* file : {"bench", "libwork.so"}) fs::copy(project.build() / file, old_folder);

  // Only the shared library changes, so an old side that loaded today's would pass.
  project.Write("work.cc", WorkSource(true));
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                    {"Spin* is slower than", "files     *work.cc", "cause*asleep*[code-changed]",
                     "cause     the input is gone", "the new side exited with status 3",
                     "--tests 'bench.Spin<a??b, c[1]*(x+y)>/?1'"}));
  EXPECT_EQ(project.Judgement(kSpin), "fail snapshot " + first);
  EXPECT_THAT(project.ResultOf(kSpin).findings.at(0).cause,
              testing::StartsWith("Work (libwork.so) takes"));
  EXPECT_EQ(ByName(project.ResultOf("Nap").figures).at("shared_cpu"), 0);
  EXPECT_TRUE(Ended(project.Tool({"bisect", kSpin}), 1,
                    {"The first slow commit is " + project.Head().substr(0, 10)}));

  const Words spin = {"-R", "Spin"};
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_REPLAY", "off"}}, spin), kCtestFailed));
  EXPECT_EQ(project.Judgement(kSpin), "fail stored " + first);

  const std::string old_program = old_folder / "bench";
  const std::string new_program = project.build() / "bench";
  EXPECT_TRUE(Ended(RunCompareTool(project, {old_program, new_program, "--filter", "Spin*"}), 1,
                    {"Spin* is slower than *old one/bench", "cause", "1 fail."}));
  EXPECT_TRUE(Ended(RunCompareTool(project, {new_program, old_program, "--filter", "Spin*"}), 0,
                    {"1 improved."}));
  EXPECT_TRUE(Ended(RunCompareTool(project, {old_program, new_program, "--filter", "x"}), 2,
                    {"no benchmark in common"}));
}

TEST(GbenchProject, APauseBeforeTheLoopIsAnError) {
  Consumer project(BenchmarkPlan("TEST_FILTER Nap PROPERTIES ENVIRONMENT PAUSES_EARLY=1"));
  StartProject(project);
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"PauseTiming"}));
}

TEST(GbenchProject, ImportedRecordIsRebuiltAndPeaksAreJudged) {
  Consumer project(BenchmarkPlan(
      "TEST_FILTER Spin* PEAK_FLOPS * 0.9 fp64 LABELS x PEAK_BANDWIDTH Spin* 0.000001"));
  const std::string first = StartProject(project);
  const fs::path file = project.repository().outside() / "out.json";
  project.Must({project.build() / "bench", "--benchmark_min_time=0.01", "--benchmark_filter=Spin",
                "--benchmark_out=" + file.string()});
  project.Write("work.cc", WorkSource(true));
  project.Commit();
  EXPECT_TRUE(Ended(project.Tool({"import", file, "--commit", "nothing"}), 2, {"names no commit"}));
  EXPECT_TRUE(Ended(project.Tool({"import", file, "--commit", "HEAD~"}), 0,
                    {"Recorded bench at", "they use these numbers"}));

  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"Spin* reaches *% of peak; 90% is required"}));
  const std::vector<Result> results = project.ResultsOf(kSpin);
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(results[0].verdict, Verdict::kFail);
  EXPECT_EQ(results[0].baseline->method + results[0].baseline->commit, "rebuild" + first);
  EXPECT_EQ(results[1].verdict, Verdict::kPass);
  EXPECT_NEAR(
      ByName(results[1].figures).at("bytes_per_second") * ByName(results[1].figures).at("seconds"),
      4096, 1);
  EXPECT_EQ(results[2].verdict, Verdict::kFail);
  EXPECT_NEAR(
      ByName(results[2].figures).at("flops_per_second") * ByName(results[2].figures).at("seconds"),
      1000, 1);

  const Ran exported = project.Tool({"report", "--format", "benchmark"});
  EXPECT_NE(ParseBenchmarkFile(exported.text, "export").Find(kSpin), nullptr);

  project.WriteLists(BenchmarkPlan("PEAK_BANDWIDTH Typo* 0.5"));
  project.Build();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"\"Typo*\" matches no benchmark"}));
}

TEST(GbenchProject, FilesAreComparedAndImportedWithNoBuild) {
  const Consumer project({.start = false});
  const fs::path folder = project.repository().outside();
  WriteFileAtomically(folder / "a.json", FileText({RowText("A", 1, 1), RowText("Gone", 1, 1)}));
  WriteFileAtomically(folder / "b.json", FileText({RowText("A", 3, 3), RowText("New", 1, 1)}));
  WriteFileAtomically(folder / "cut.json", "{\n  \"context\": {");
  EXPECT_TRUE(
      Ended(RunCompareTool(project, {"a.json", "b.json"}), 1,
            {"These are stored numbers", "fail * A *+200", "no-baseline * New", "gone * Gone"}));
  EXPECT_TRUE(Ended(RunCompareTool(project, {"a.json", "a.json"}), 77, {"Nothing was judged"}));
  EXPECT_TRUE(Ended(RunCompareTool(project, {"a.json", "a.json"}, {{"PEAKGATE_STRICT", "1"}}), 1));
  EXPECT_TRUE(
      Ended(RunCompareTool(project, {"a.json", "cut.json"}), 2, {"cut.json:2: is cut off"}));
  EXPECT_TRUE(Ended(RunCompareTool(project, {"a.json", kCmake}), 2, {"two programs, or two res"}));

  const std::string commit = project.repository().Commit();
  Command command = project.ToolCommand({"import", folder / "a.json"});
  command.directory = project.source();
  EXPECT_TRUE(Ended(RunToEnd(command), 0, {"does not name this host"}));
  EXPECT_THAT(project.RecordOf(commit).string(),
              testing::ContainsRegex("imported-8c-.*bench.json"));
}

}  // namespace
}  // namespace peakgate::gbench
