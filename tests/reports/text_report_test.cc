#include "reports/text_report.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/system/text.h"

namespace peakgate {
namespace {

Result GemmResult(const std::string& suite, Verdict verdict) {
  return {.suite = suite,
          .test = "A.Gemm",
          .assertion = "EXPECT_ROOFLINE",
          .verdict = verdict,
          .summary = "A.Gemm reaches 15%.",
          .brief = "15%",
          .details = {{"fix", "Upgrade,\nor set it."}}};
}

TEST(TextReport, ACauseThatManyFailuresShareIsShownOnce) {
  ReportInput input;
  for (int i = 0; i < 200; ++i) {
    Result& result = input.results.emplace_back(GemmResult("s", Verdict::kFail));
    result.key = result.test = fmt::format("A.Gemm{}", i);
    if (i > 0) result.same_cause_as = "A.Gemm0";
  }
  const std::string report = FormatTextReport(input);
  EXPECT_TRUE(MatchesPattern(report, "FAILED: 200 fail*fails 199 more:*A.Gemm1: 15%*and 194 more*"))
      << report;
  EXPECT_EQ(report.find("Upgrade"), report.rfind("Upgrade"));
  EXPECT_EQ(report.find("A.Gemm199"), std::string::npos);
  EXPECT_NE(FormatTextReport(input, /*list_passes=*/true).find("A.Gemm199"), std::string::npos);

  // The first may have passed since, or lie in another shard's folder.
  input.results.erase(input.results.begin());
  EXPECT_EQ(DigestOf(input).failures.size(), 199);
}

TEST(TextReport, IsTheVerdictThenTheFailuresWithPassesFolded) {
  ReportInput input{{GemmResult("kernels", Verdict::kPass), GemmResult("s", Verdict::kFail)}};
  input.results[0].workload = "big";
  EXPECT_TRUE(peakgate::HasFailure(input));
  input.results[1].file = "a.cc";
  input.results[1].line = 7;
  EXPECT_EQ(FormatTextReport(input), R"(FAILED: 1 fail, 1 pass
  commit    unknown
  baseline  none
  hardware  unknown
  time      unknown

Failures:
A.Gemm reaches 15%.
  fix       Upgrade,
            or set it.
  in        s, at a.cc:7

suite  test    assertion  verdict  result
s      A.Gemm  ROOFLINE   fail     15%

1 assertion passed; `peakgate report --all` lists each.

FAILED: 1 fail, 1 pass
)");
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input, /*list_passes=*/true),
               "*\nkernels  A.Gemm [big]  ROOFLINE   pass     15%\n*");
}

TEST(TextReport, AnAdvisoryFailureIsAFinding) {
  const ReportInput input{
      {GemmResult("host", Verdict::kFail), GemmResult("s", Verdict::kImproved)}, {}, {"host"}};
  EXPECT_FALSE(peakgate::HasFailure(input));
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input),
               "*Findings about this host:\nA.Gemm reaches*PASSED: 1 finding, 1 improved\n");
}

TEST(TextReport, SaysSoWhenNothingWasJudged) {
  const ReportInput input{{GemmResult("s", Verdict::kSkipped),
                           GemmResult("s", Verdict::kNoBaseline),
                           GemmResult("s", Verdict::kInconclusive)}};
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input),
               "*\nNOTHING WAS JUDGED: 1 inconclusive, 1 no-baseline, 1 skipped\n");
  EXPECT_PRED2(MatchesPattern, FormatTextReport({}), "NOTHING WAS JUDGED: no results\n");
}

TEST(TextReport, ListsDriftAndWhatIsAcceptedNewOrGone) {
  ReportInput input{{GemmResult("a", Verdict::kPass), GemmResult("b", Verdict::kPass),
                     GemmResult("c", Verdict::kNoBaseline)},
                    {"d: A.Old"}};
  input.results[0].drift = true;
  input.results[1].baseline = {.commit = "0123456789abcdef", .accepted = true, .reason = "safer"};
  input.results[2].is_new = true;
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input),
               "*\nGone:\n  d: A.Old\n*machine is slower*:\n  a: A.Gemm\n\nAccepted*:\n  b: A.Gemm "
               "at 0123456789: safer\n"
               "\nNew:\n  c: A.Gemm\n*");
}

TEST(TextReport, NamesTheLikeliestFindingAndExplainsManySkipsOnce) {
  ReportInput input{{GemmResult("a", Verdict::kFail), GemmResult("b", Verdict::kSkipped),
                     GemmResult("c", Verdict::kSkipped)}};
  input.results[0].findings = {{.id = "narrow-isa"}, {.id = "cpu-contended"}};
  input.results[1].findings = input.results[2].findings = {
      {.id = "gpu-unavailable", .cause = "No driver.\nNone.", .fix = "Get one.", .waiver = "CI"}};
  const std::string report = FormatTextReport(input);
  EXPECT_PRED2(MatchesPattern, report, "*fail     15% [narrow-isa]\n*");
  EXPECT_PRED2(MatchesPattern, report, R"(*Why some were not judged:
A.Gemm, and 1 more
  cause     No driver.  [gpu-unavailable]
            None.
  waived    CI
  fix       Get one.

suite*)");
}

TEST(TextReport, SuiteThatIsSkippedForOneReasonTakesOneRow) {
  ReportInput input{std::vector(3, GemmResult("gpu", Verdict::kSkipped))};
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input),
               "*result\ngpu    all 3 tests  TEST       skipped  15%\n\nNOTHING*3 skipped\n");
  input.results[1].verdict = Verdict::kFail;
  EXPECT_PRED2(MatchesPattern, FormatTextReport(input), "*A.Gemm*skipped*fail*A.Gemm*skipped*");
}

TEST(TextReport, TextFromAFileCannotDriveTheTerminal) {
  const std::string escape = "\x1b[2J";
  Result result = GemmResult(escape, Verdict::kFail);
  result.test = result.summary = result.brief = escape;
  result.Add(escape, escape);
  result.baseline = {.commit = escape, .accepted = true, .reason = escape};
  EXPECT_EQ(FormatTextReport({{result}, {escape}}).find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace peakgate
