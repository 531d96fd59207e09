#include <fmt/format.h>

#include <map>

#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/formats.h"
#include "reports/head.h"

namespace peakgate::reports {
namespace {

double SecondsSpent(const Result& result) { return result.figures.measuring_seconds.value_or(0); }

// JUnit has no verdict between failed and passed, so what was not judged, or is advisory, skips.
std::string_view JunitOutcome(const ReportInput& input, const Result& result) {
  if (ShownVerdict(input, result) == "fail") return "failure";
  return result.verdict == Verdict::kPass || result.verdict == Verdict::kImproved ? "" : "skipped";
}

std::string JunitCounts(const ReportInput& input, const ResultList& results) {
  std::map<std::string_view, int> outcomes;
  double seconds = 0;
  for (const Result* result : results) {
    ++outcomes[JunitOutcome(input, *result)];
    seconds += SecondsSpent(*result);
  }
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}")",
                     results.size(), outcomes["failure"], outcomes["skipped"], seconds);
}

std::string JunitCase(const ReportInput& input, const Result& result, const std::string& name) {
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                EscapeXml(result.suite), name, SecondsSpent(result));
  if (!result.file.empty()) {
    xml += fmt::format(R"( file="{}" line="{}")", EscapeXml(result.file), result.line);
  }
  const std::string verdict = ShownVerdict(input, result);
  xml += fmt::format(">\n      <properties>\n        <property name=\"verdict\" value=\"{}\"/>\n",
                     verdict);
  for (const auto& [figure, value] : ByName(result.figures)) {
    xml +=
        fmt::format("        <property name=\"{}\" value=\"{:.6g}\"/>\n", EscapeXml(figure), value);
  }
  xml += "      </properties>\n";
  const std::string message = EscapeXml(LocatedMessageOf(result));
  if (const std::string_view outcome = JunitOutcome(input, result); outcome.empty()) {
    xml += fmt::format("      <system-out>{}</system-out>\n", message);
  } else {
    xml += fmt::format("      <{0} message=\"{1}: {2}\">{3}</{0}>\n", outcome, verdict,
                       EscapeXml(result.summary), message);
  }
  return xml + "    </testcase>\n";
}

// JUnit allows properties on a suite, but not on the whole document.
std::string JunitHead(const Head& head) {
  std::string xml;
  for (const HeadLine& line : LinesOf(head, HeadLength::kFull)) {
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", line.label,
                       EscapeXml(Join(line.entries, "; ")));
  }
  return xml.empty() ? "" : fmt::format("    <properties>\n{}    </properties>\n", xml);
}

std::string JunitSuite(const ReportInput& input, const ResultList& results, const Head& head) {
  std::string xml = fmt::format("  <testsuite name=\"{}\" {}>\n", EscapeXml(results[0]->suite),
                                JunitCounts(input, results));
  xml += JunitHead(head);
  // GitLab keeps only one of several cases with the same name.
  std::map<std::string, int> uses;
  for (const Result* result : results) {
    std::string name = EscapeXml(KeyOf(result->test, result->workload));
    if (result->assertion != kWholeTest) name += " " + EscapeXml(ShortAssertionOf(*result));
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" #{}", use);
    xml += JunitCase(input, *result, name);
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string FormatJunit(const ReportInput& input) {
  // JUnit has no place for notices, so each is a skipped case of a first suite.
  std::vector<Result> notices;
  for (const Notice& notice : DigestOf(input).notices) {
    notices.push_back({.suite = "peakgate",
                       .test = notice.title,
                       .assertion = kWholeTest,
                       .verdict = Verdict::kSkipped,
                       .summary = Join(notice.entries, "\n")});
  }
  ResultList first;
  for (const Result& notice : notices) first.push_back(&notice);
  ResultList all = first;
  std::map<std::string, ResultList> suites;
  for (const Result& result : input.results) {
    all.push_back(&result);
    suites[result.suite].push_back(&result);
  }
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"peakgate\" {}>\n",
                  JunitCounts(input, all));
  if (!first.empty()) xml += JunitSuite(input, first, HeadOf(input));
  for (const auto& [name, results] : suites) xml += JunitSuite(input, results, HeadOf(results));
  return xml + "</testsuites>\n";
}

}  // namespace peakgate::reports
