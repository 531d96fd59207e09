// Today's test on yesterday's code, and the history of a test.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include "end_to_end/consumer.h"

namespace peakgate {
namespace {

const Plan kWithoutGate = {
    .get_peakgate = "", .library = "add_library(toy toy.cc)", .suites = "", .start = false};

Plan WithGate(const std::string& suites) {
  return {.library = kWithoutGate.library, .suites = suites, .start = false};
}

void WriteToy(const Consumer& project, int steps, const std::string& more = "") {
  project.Write("toy.cc", fmt::format("void Parse(long size) {{ for (long i = 0; i < {} * size; "
                                      "++i) asm volatile(\"\"); }}\n{}",
                                      steps, more));
}

void WriteTest(const Consumer& project, const std::string& name, int size,
               const std::string& call = "Parse") {
  project.Write("test/sizes.h", fmt::format("constexpr long kSize = {};\n", size));
  project.Write(
      "test/speed.cc",
      fmt::format("#include <peakgate/peakgate.h>\n#include \"sizes.h\"\nvoid {1}(long);\n"
                  "TEST(Toy, {0}) {{ EXPECT_NO_REGRESSION(peakgate::Workload([] {{ {1}(kSize); "
                  "}}).Items(kSize)); }}\n",
                  name, call));
}

TEST(Past, SlowdownFailsAlsoWhereItsCommitAddsRenamesOrResizesTheTest) {
  Consumer project(kWithoutGate);
  WriteToy(project, 10);
  const std::string ungated = project.repository().Commit();
  project.WriteLists(WithGate("peakgate_add_suite(perf SOURCES test/speed.cc LIBRARIES toy)"));
  WriteTest(project, "Parse", 1000);
  WriteToy(project, 50);
  project.repository().Commit();
  project.Start();
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", ungated}}), kCtestFailed,
                    {"today's test, built against its code", "Parse (perf) takes"}));
  EXPECT_EQ(project.Judgement("Toy.Parse"), "fail rebuild " + ungated);

  const std::string recorded = project.Accept();
  WriteTest(project, "Parse", 200);
  WriteToy(project, 250);
  project.Commit();
  project.Ctest();
  EXPECT_EQ(project.Judgement("Toy.Parse"), "fail rebuild " + recorded);

  WriteTest(project, "Renamed", 200);
  project.Commit();
  project.Ctest();
  EXPECT_EQ(project.Judgement("Toy.Renamed"), "fail rebuild " + recorded);
  WriteToy(project, 50);
  project.Commit();
  EXPECT_TRUE(
      Ended(project.Ctest(), 0, {"Record it, so that the old commit need not be built again"}));
  EXPECT_EQ(project.Judgement("Toy.Renamed"), "pass rebuild " + recorded);

  // A function that has a new name is called by its earlier one.
  WriteToy(project, 250, "void Lex(long size) { Parse(size); }\n");
  WriteTest(project, "Lex", 200, "Lex");
  project.Commit();
  EXPECT_TRUE(
      Ended(project.Tool({"record", "--new-only"}), 1, {"It is not new*without --new-only"}));
  project.Ctest();
  EXPECT_EQ(project.Judgement("Toy.Lex"), "fail rebuild " + recorded);
  EXPECT_THAT(project.ResultOf("Toy.Lex").summary, testing::HasSubstr("is slower"));
}

TEST(Past, ANewTestMayHaveReplacedADeletedOneOnlyOfItsOwnSuite) {
  const auto with_sources = [](const char* sources) {
    return WithGate(fmt::format("peakgate_add_suite(perf SOURCES {} LIBRARIES toy)", sources));
  };
  Consumer project(with_sources("old.cc"));
  WriteToy(project, 10);
  const auto write_test = [&](const char* file, const char* name, const char* body) {
    project.Write(file, fmt::format("#include <peakgate/peakgate.h>\nvoid Lex();\nTEST(Toy, {}) "
                                    "{{ EXPECT_NO_REGRESSION(peakgate::Workload([] {{ {} }})); }}",
                                    name, body));
  };
  write_test("old.cc", "Own", "");
  write_test("example.cc", "Foreign", "");
  const std::string base = project.repository().Commit();
  for (const char* file : {"old.cc", "example.cc"}) fs::remove(project.source() / file);
  WriteToy(project, 10, "void Lex() { Parse(1000); }\n");
  write_test("new.cc", "New", "Lex();");
  project.WriteLists(with_sources("new.cc"));
  project.repository().Commit();
  project.Start();
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", base}}), kCtestFailed,
                    {"it may have replaced Toy.Own, and cannot"}));
}

TEST(Past, TodaysTestIsNoSubstituteForARecordedCommitThatDoesNotBuild) {
  Consumer project(WithGate("peakgate_add_suite(perf SOURCES test/speed.cc LIBRARIES toy)"));
  WriteToy(project, 10);
  WriteTest(project, "Parse", 1000);
  project.Write(".gitignore", "sizes.h\n");
  project.repository().Commit();
  project.Start();
  project.Accept();
  const std::string test = ReadFile(project.repository().root() / "test/speed.cc");
  project.Write("test/speed.cc", test + "int changed = 0;\n");
  project.Commit();
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"no-replay"}));
}

TEST(Past, ProjectThatMovedWithItsRecordsKeepsItsBaseline) {
  Consumer project;
  const std::string recorded = project.Accept();
  const std::string base = project.Head();
  project.Commit({.steps = kSlowSteps});
  const ScratchRepository& repository = project.repository();
  const std::vector<fs::path> entries = ChildrenOf(repository.root());
  fs::create_directory(repository.root() / "core");
  for (const fs::path& entry : entries) {
    if (entry.filename() != ".git")
      fs::rename(entry, repository.root() / "core" / entry.filename());
  }
  repository.Commit();
  project.Configure(repository.root() / "core", repository.outside() / "moved build");
  project.EmptyCache();
  project.Ctest();
  EXPECT_EQ(project.Judgement(), "fail rebuild " + recorded);
  project.Ctest({{"PEAKGATE_BASE", base}});
  EXPECT_THAT(project.ResultOf().summary, testing::HasSubstr("is slower"));
}

TEST(Past, HistoryReachesBeforeTheTestStepsOverBrokenCommitsAndResumes) {
  Plan plan = kWithoutGate;
  plan.library += "\nadd_executable(app app.cc)\ntarget_link_libraries(app toy)";
  Consumer project(plan);
  project.Write("app.cc",
                "#include <cstdio>\nint Rate();\nint main() { std::printf(\"%d/s\", Rate()); }\n");
  std::vector<std::string> commits;
  for (const char* rate : {"1000", "1000", "500", "broken", "500", "broken", "250", "250"}) {
    project.Write("toy.cc",
                  fmt::format("int Rate() {{ return {}; }} // {}\n", rate, commits.size()));
    commits.push_back(project.repository().Commit().substr(0, 10));
  }
  plan.get_peakgate = Plan().get_peakgate;
  plan.suites = "peakgate_add_command(NAME speed COMMAND app RATE \"([0-9]+)/s\")";
  project.WriteLists(plan);
  project.repository().Commit();
  project.Start();

  EXPECT_TRUE(Ended(project.Tool({"history", "speed", "--from", commits[0], "--max-builds", "2"}),
                    0, {"open   +300.0% among the 8 commits"}));
  const Words steps = {
      "step   +100.0% at " + commits[2],
      fmt::format("step   +100.0% among the 2 commits {}..{}", commits[4], commits[6])};
  const Ran whole = project.Tool({"history", "speed", "--from", commits[0]});
  EXPECT_TRUE(Ended(whole, 0, steps));
  EXPECT_TRUE(Ended(whole, 0, {commits[3] + "  skipped: *does not build"}));
  EXPECT_EQ(whole.Count("step  "), 2) << whole;
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Tool({"history", "speed", "--from", commits[0]}), 0,
                    {steps[0], "2 in this run, and skipped 2"}));
  EXPECT_TRUE(Ended(project.Tool({"report", "--format", "html"}), 0,
                    {"Replayed history", "<svg*" + steps[0]}));
  EXPECT_TRUE(Ended(project.Tool({"bisect", "speed", "--from", commits[0]}), 1,
                    {"first slow*" + commits[2]}));
}

}  // namespace
}  // namespace peakgate
