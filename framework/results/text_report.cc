#include "results/text_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "results/table.h"
#include "system/text.h"

namespace peakgate {
namespace {

bool IsFinding(const ReportInput& input, const Result& result) {
  return result.verdict == Verdict::kFail && input.advisory_suites.contains(result.suite);
}

bool IsFailure(const ReportInput& input, const Result& result) {
  return result.verdict == Verdict::kFail && !IsFinding(input, result);
}

std::string ShownVerdict(const ReportInput& input, const Result& result) {
  return IsFinding(input, result) ? "finding" : NameOf(result.verdict);
}

std::string Section(const char* title, const std::vector<std::string>& entries) {
  return entries.empty() ? "" : fmt::format("\n{}\n{}\n", title, Join(entries, "\n"));
}

std::string Listed(const Result& result, const std::string& remark = "") {
  return Printable(
      fmt::format("  {}: {}{}", result.suite, SubjectOf(result.test, result.workload), remark));
}

// The number of results of its suite, if there are several and all are skips for one reason.
std::size_t CountIfAllSkippedAlike(const std::vector<Result>& results, const Result& one) {
  std::size_t count = 0;
  for (const Result& result : results) {
    if (result.suite != one.suite) continue;
    if (result.verdict != Verdict::kSkipped || result.brief != one.brief) return 0;
    ++count;
  }
  return count > 2 ? count : 0;
}

std::string BriefWithFinding(const Result& result) {
  if (result.findings.empty() || !result.findings.front().serious) return result.brief;
  return fmt::format("{} [{}]", result.brief, result.findings.front().id);
}

// One cause, such as a missing driver, often stops many tests. It is shown once.
std::vector<std::string> WhyNotJudged(const std::vector<Result>& results) {
  std::map<std::string, std::vector<const Result*>> by_id;
  for (const Result& result : results) {
    if (!IsJudged(result.verdict) && !result.findings.empty()) {
      by_id[result.findings.front().id].push_back(&result);
    }
  }
  std::vector<std::string> entries;
  for (const auto& [id, explained] : by_id) {
    const Result& first = *explained.front();
    Result entry{.summary = SubjectOf(first.test, first.workload),
                 .details = DetailsOf(first.findings.front())};
    if (explained.size() > 1) entry.summary += fmt::format(", and {} more", explained.size() - 1);
    entries.push_back(MessageOf(entry));
  }
  return entries;
}

std::string Counts(const ReportInput& input) {
  std::map<std::string, int> counts;
  for (const Result& result : input.results) ++counts[ShownVerdict(input, result)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, verdict));
  if (parts.empty()) parts.emplace_back("no results");
  const bool judged = std::any_of(input.results.begin(), input.results.end(),
                                  [](const Result& result) { return IsJudged(result.verdict); });
  const char* overall = judged ? "PASSED" : "NOTHING WAS JUDGED";
  return fmt::format("\n{}: {}\n", HasFailure(input) ? "FAILED" : overall, Join(parts, ", "));
}

}  // namespace

bool HasFailure(const ReportInput& input) {
  return std::any_of(input.results.begin(), input.results.end(),
                     [&](const Result& result) { return IsFailure(input, result); });
}

std::string FormatTextReport(const ReportInput& input) {
  std::vector<Row> rows = {{"suite", "test", "assertion", "verdict", "result"}};
  std::vector<std::string> failures;
  std::vector<std::string> findings;
  std::vector<std::string> drifted;
  std::vector<std::string> accepted;
  std::vector<std::string> added;
  for (const Result& result : input.results) {
    if (const std::size_t count = CountIfAllSkippedAlike(input.results, result); count > 0) {
      const Row row = {result.suite, fmt::format("all {} tests", count), kWholeTest,
                       NameOf(result.verdict), BriefWithFinding(result)};
      if (rows.back() != row) rows.push_back(row);
      continue;
    }
    rows.push_back({result.suite, SubjectOf(result.test, result.workload),
                    ReplaceAll(result.assertion, "EXPECT_", ""), ShownVerdict(input, result),
                    BriefWithFinding(result)});
    if (IsFailure(input, result)) failures.push_back(MessageOf(result));
    if (IsFinding(input, result)) findings.push_back(MessageOf(result));
    if (result.drift) drifted.push_back(Listed(result));
    if (result.is_new) added.push_back(Listed(result));
    if (const auto& baseline = result.baseline; baseline && baseline->accepted) {
      accepted.push_back(Listed(
          result, fmt::format(" at {:.10}: {}", baseline->commit,
                              baseline->reason.empty() ? "no reason given" : baseline->reason)));
    }
  }
  std::vector<std::string> gone;
  gone.reserve(input.gone.size());
  for (const std::string& key : input.gone) gone.push_back(fmt::format("  {}", Printable(key)));

  return FormatTable(rows) + Section("Failures:", failures) +
         Section("Findings about this host:", findings) +
         Section("Why some were not judged:", WhyNotJudged(input.results)) +
         Section("The machine is slower than when these were recorded:", drifted) +
         Section("Accepted since the base revision:", accepted) + Section("New:", added) +
         Section("Gone:", gone) + Counts(input);
}

}  // namespace peakgate
