#include "subjects/harness_files/samples.h"

namespace peakgate {
namespace {

constexpr const char* kPlan =
    R"( samples="100" resamples="9" iterations="4" clockResolution="20.5" estimatedDuration="9")";

constexpr const char* kSectionEnd = R"(<OverallResults failures="0"/></Section>)";

std::string Means(const std::string& mean) {
  return fmt::format(R"(
  <!-- All values in nano seconds -->
  <mean value="{}" lowerBound="1" upperBound="2" ci="0.95"/>
  <standardDeviation value="25" lowerBound="1" upperBound="2" ci="0.95"/>
  <outliers variance="0.1" lowMild="0"/>
</BenchmarkResults>
)",
                     mean);
}

std::string Timed(const std::string& name, const std::string& mean = "250") {
  return fmt::format("<BenchmarkResults name=\"{}\"{}>{}", name, kPlan, Means(mean));
}

std::string Case(const std::string& name, const std::string& body, bool success = true) {
  return fmt::format("<TestCase name=\"{}\">\n{}<OverallResult success=\"{}\"/>\n</TestCase>\n",
                     name, body, success);
}

std::string Report(const std::string& cases) {
  return "<?xml version=\"1.0\"?>\n<Catch2TestRun name=\"bench\">\n" + cases + "</Catch2TestRun>\n";
}

std::vector<std::string> Catch2Lines(const std::string& cases) {
  return LinesOf(ReadAsFile(Report(cases)));
}

constexpr const char* kFailedCheck = R"(<Expression success="false" type="CHECK" line="3">
<Original>a &lt; b</Original><Expanded>2 &lt; 1</Expanded></Expression>)";

TEST(Catch2File, NameIsThePathOfSections) {
  const std::string sections = R"(<Section name="big"><Section name="a &amp; b">)" +
                               Timed("sort", "1.5e+06") + kSectionEnd + kSectionEnd;
  EXPECT_THAT(Catch2Lines(Case("Vec&lt;int>", Timed("fill") + sections + Timed("fill", "260"))),
              ElementsAre("Vec<int>/fill = 250 ns", "Vec<int>/big/a & b/sort = 1.50 ms",
                          "Vec<int>/fill #2 = 260 ns"));
}

TEST(Catch2File, SecondVersionIsRead) {
  const gbench::BenchmarkFile file =
      ReadAsFile("Filters: A\n<Catch name=\"old\">\n<Group name=\"old\">\n" +
                 Case("A", Timed("b")) + "</Group>\n</Catch>\n");
  EXPECT_THAT(LinesOf(file), ElementsAre("A/b = 250 ns"));
  EXPECT_EQ(file.executable, "old");
}

TEST(Catch2File, MeanWithoutAnalysisIsOneRepetition) {
  const auto repetitions = [](const std::string& body) {
    return gbench::Summarize(ParseCatch2(Report(Case("A", body)), "f").benchmarks.at(0))
        .repetitions;
  };
  EXPECT_EQ(repetitions(Timed("b")), 100);
  EXPECT_EQ(repetitions(ReplaceAll(Timed("b"), "0.95", "0")), 1);
}

TEST(Catch2File, ProgramsOutputIsPassedOverEvenInsideATag) {
  const std::string noise = "a < b & \"c\" <mean> <!-- \x1b[1m\xff </x>\n";
  const gbench::BenchmarkFile file =
      ParseCatch2(noise + Report(Case("A", noise + "<BenchmarkResults name=\"b\"" + noise + kPlan +
                                               ">" + Means("250") + noise)),
                  "f");
  EXPECT_THAT(LinesOf(file), ElementsAre("A/b = 250 ns"));
  EXPECT_EQ(gbench::Summarize(file.benchmarks.at(0)).repetitions, 100);
}

TEST(Catch2File, LocalesSeparatorsAreRead) {
  EXPECT_THAT(Catch2Lines(Case("A", Timed("b", "1,250.5"))), ElementsAre("A/b = 1.25 us"));
  for (const char* ci : {"0,95", "0"}) {
    const std::string german = ReplaceAll(
        ReplaceAll(Timed("b", "1.250") + Timed("c", "125,125"), "0.95", ci), "20.5", "20,125");
    EXPECT_THAT(Catch2Lines(Case("A", german)), ElementsAre("A/b = 1.25 us", "A/c = 125 ns"));
  }
  EXPECT_THAT(RefusalOf(Report(Case("A", Timed("b", "-3")))), HasSubstr("f:6: the mean is \"-3\""));
}

TEST(Catch2File, FailureIsTheErrorOfItsBenchmarkOrElseOfItsWholeCase) {
  const std::string thrown =
      R"(<BenchmarkResults name="c"><failed message="no"/></BenchmarkResults>)";
  EXPECT_THAT(Catch2Lines(Case("A", Timed("b") + thrown, false)),
              ElementsAre("A/b = 250 ns", "A/c: error: no"));
  const std::string checked =
      std::string("<BenchmarkResults name=\"b\">") + kFailedCheck + kPlan + Means("250");
  EXPECT_THAT(Catch2Lines(Case("A", checked, false)),
              ElementsAre("A/b: error: its test case failed: CHECK(a < b) failed: 2 < 1"));
  EXPECT_THAT(Catch2Lines(Case("MayFail", checked)), ElementsAre("MayFail/b = 250 ns"));
  EXPECT_THAT(Catch2Lines(Case("A", R"(<BenchmarkResults name="b"><Skip line="1"> no GPU </Skip>
                                       <failed message="nested"/></BenchmarkResults>)")),
              ElementsAre("A/b: skip: no GPU"));
}

TEST(Catch2File, BenchmarkThatTheSecondVersionLeavesOpenHidesNoOther) {
  const std::string left_open = std::string(R"(<Section name="s"><BenchmarkResults name="b">)") +
                                kFailedCheck +
                                R"(<OverallResults failures="1"/></BenchmarkResults>)";
  EXPECT_THAT(Catch2Lines("<TestCase name=\"A\">" + left_open + Timed("c") +
                          R"(<OverallResult success="false"/></Section>)" + Case("B", Timed("d")) +
                          "</TestCase>"),
              ElementsAre(HasSubstr("A/s/b: error"), "A/c = 250 ns", "B/d = 250 ns"));
}

TEST(Catch2File, CrashIsAnErrorOfTheBenchmarkThatRan) {
  const std::string crash = R"(<FatalErrorCondition line="1">SIGSEGV</FatalErrorCondition>
                               <OverallResult success="false"/>)";
  const std::string start =
      "<Catch2TestRun name=\"x\">" + Case("A", Timed("b")) + "<TestCase name=\"B\">";
  const std::string inside =
      start + "<BenchmarkResults name=\"c\">" + crash + "</BenchmarkResults></TestCase>";
  EXPECT_THAT(LinesOf(ParseCatch2(inside, "f")),
              ElementsAre("A/b = 250 ns", "B/c: error: SIGSEGV"));
  EXPECT_THAT(ErrorTextOf([&] { Catch2CasesWithBenchmarks(inside, "f"); }), HasSubstr("SIGSEGV"));
  EXPECT_THAT(RefusalOf(start + crash), HasSubstr("crashed in the test case \"B\": SIGSEGV"));
}

TEST(Catch2File, CutOffAndEmptyAreToldApart) {
  const std::string whole = Report(Case("A", Timed("b")));
  for (std::size_t size = whole.find("<TestCase"); size < whole.size() - 1; ++size) {
    ASSERT_THAT(ErrorTextOf([&] { ParseCatch2(whole.substr(0, size), "f"); }),
                HasSubstr("is cut off"));
  }
  EXPECT_THAT(RefusalOf(whole + whole), HasSubstr("a second report"));
  EXPECT_THAT(ParseCatch2(Report(Case("A", "")), "f").benchmarks, IsEmpty());
  EXPECT_THAT(RefusalOf(Report(Case("A", ""))), HasSubstr("is from Catch2, but holds no"));
}

TEST(Catch2File, OnlyCasesWithBenchmarksAreListed) {
  EXPECT_THAT(Catch2CasesWithBenchmarks(Report(Case("a/b", Timed("c") + Timed("d")) +
                                               Case("unit", "") + Case("e", Timed("f"))),
                                        "f"),
              ElementsAre("a/b", "e"));
}

}  // namespace
}  // namespace peakgate
