#include "reports/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/results/metric.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// By what factor it misses. A fault has no figure, and is the worst.
double Shortfall(const Result& result) {
  const Figures& figures = result.figures;
  if (figures.ratio.value > 0) return *figures.ratio.value;
  if (figures.share.value > 0) return figures.required_share.value_or(0) / *figures.share.value;
  if (figures.speedup.value > 0)
    return figures.required_speedup.value_or(0) / *figures.speedup.value;
  for (const auto& [metric, amounts] : figures.amounts) {
    if (amounts.limit > 0) return amounts.today.value.value_or(0) / *amounts.limit;
  }
  return std::numeric_limits<double>::infinity();
}

// So that a report with room for only some still shows each cause.
ResultList WorstOfEachCauseFirst(const ResultList& failures) {
  std::multimap<double, const Result*, std::greater<>> by_shortfall;
  for (const Result* result : failures) by_shortfall.emplace(Shortfall(*result), result);
  ResultList first;
  ResultList rest;
  std::set<std::string> causes;
  for (const auto& [shortfall, result] : by_shortfall) {
    const std::string& cause =
        result->findings.empty() ? result->assertion : result->findings.front().id;
    (causes.insert(cause).second ? first : rest).push_back(result);
  }
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

std::string DescribeOthers(const ResultList& others) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> lines = {fmt::format("The same cause fails {} more:", others.size())};
  for (std::size_t i = 0; i < std::min(others.size(), kMostNamed); ++i) {
    lines.push_back(Printable(fmt::format("{}: {}", others[i]->key, others[i]->brief)));
  }
  if (others.size() > kMostNamed)
    lines.push_back(fmt::format("and {} more", others.size() - kMostNamed));
  return Join(lines, "\n");
}

void ReportSharedCausesOnce(Digest& digest) {
  std::map<std::pair<std::string, std::string>, ResultList> others;  // by the first's suite and key
  for (const Result* result : digest.failures) {
    if (result->same_cause_as.empty()) others[{result->suite, result->key}];
  }
  std::erase_if(digest.failures, [&](const Result* result) {
    const auto first = others.find({result->suite, result->same_cause_as});
    if (result->same_cause_as.empty() || first == others.end()) return false;
    first->second.push_back(result);
    digest.of_shared_cause.push_back(result);
    return true;
  });
  for (const Result*& result : digest.failures) {
    const ResultList& own = others[{result->suite, result->key}];
    if (own.empty()) continue;
    digest.annotated.emplace_back(*result).Add("also", DescribeOthers(own));
    result = &digest.annotated.back();
  }
}

std::vector<std::string> WhyNotJudged(const ResultList& unjudged) {
  std::map<std::string, ResultList> by_id;
  for (const Result* result : unjudged) {
    if (!result->findings.empty()) by_id[result->findings.front().id].push_back(result);
  }
  std::vector<std::string> entries;
  for (const auto& [id, explained] : by_id) {
    const Result& first = *explained.front();
    Result entry{.summary = KeyOf(first.test, first.workload),
                 .details = DetailsOf(first.findings.front())};
    if (explained.size() > 1) entry.summary += fmt::format(", and {} more", explained.size() - 1);
    entries.push_back(MessageOf(entry));
  }
  return entries;
}

std::vector<std::string> FirstOf(std::vector<std::string> names) {
  constexpr std::size_t kMost = 20;
  const std::size_t count = names.size();
  if (count <= kMost) return names;
  names.resize(kMost);
  names.push_back(fmt::format("and {} more", count - kMost));
  return names;
}

std::vector<Notice> NoticesOf(const ReportInput& input) {
  std::map<std::string, ResultList> not_replayed;
  std::vector<std::string> loosened;
  std::vector<std::string> uncounted;
  for (const Result& result : input.results) {
    if (!result.why_not_replayed.empty()) not_replayed[result.why_not_replayed].push_back(&result);
    for (const std::string& notice : result.notices) {
      uncounted.push_back(fmt::format("{}: {}", FullNameOf(result), notice));
    }
    if (result.loosened.empty()) continue;
    loosened.push_back(fmt::format("{}: {}", FullNameOf(result), Join(result.loosened, "; ")));
  }
  std::vector<std::string> reasons;
  for (const auto& [why, results] : not_replayed) {
    const std::string more =
        results.size() > 1 ? fmt::format(", and {} more", results.size() - 1) : "";
    reasons.push_back(fmt::format("{}: {}{}", why, FullNameOf(*results.front()), more));
  }
  std::vector<Notice> notices = {
      {"no_result", "No result, since they did not run", FirstOf(input.missing)},
      {"not_replayed", "The baseline could not be run", reasons},
      {"loosened", "Loosened since the baseline", loosened},
      {"not_counted", "Not counted in the verdict", uncounted},
      {"gone", "Gone", input.gone},
      {"stale", "Stale, since another build made them", input.stale}};
  std::erase_if(notices, [](const Notice& notice) { return notice.entries.empty(); });
  return notices;
}

ResultList& ListFor(Digest& digest, const Result& result, bool advisory) {
  if (result.verdict == Verdict::kFail) return advisory ? digest.findings : digest.failures;
  if (result.verdict == Verdict::kPass) return digest.passes;
  return result.verdict == Verdict::kImproved ? digest.improved : digest.unjudged;
}

}  // namespace

bool HasFailure(const ReportInput& input) {
  return std::any_of(input.results.begin(), input.results.end(), [&](const Result& result) {
    return result.verdict == Verdict::kFail && !input.advisory_suites.contains(result.suite);
  });
}

std::string ShownVerdict(const ReportInput& input, const Result& result) {
  const bool is_finding =
      result.verdict == Verdict::kFail && input.advisory_suites.contains(result.suite);
  return is_finding ? "finding" : NameOf(result.verdict);
}

std::vector<std::string> Digest::Caveats() const {
  std::vector<std::string> caveats;
  if (missing > 0)
    caveats.push_back(FormatCount(static_cast<std::int64_t>(missing), "test") + " with no result");
  if (accepted_slowdowns > 0)
    caveats.push_back(FormatCount(accepted_slowdowns, "slowdown") + " accepted");
  return caveats;
}

std::string Digest::Headline() const {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
  std::vector<std::string> clauses = Caveats();
  clauses.insert(clauses.begin(), parts.empty() ? "no results" : Join(parts, ", "));
  return fmt::format("{}: {}", verdict, Join(clauses, "; "));
}

Digest DigestOf(const ReportInput& input) {
  Digest digest{.missing = input.missing.size()};
  for (const Result& result : input.results) {
    ++digest.counts[ShownVerdict(input, result)];
    ListFor(digest, result, input.advisory_suites.contains(result.suite)).push_back(&result);
    if (result.drift) digest.drifted.push_back(&result);
    if (result.is_new) digest.added.push_back(&result);
    if (result.baseline && result.baseline->accepted) digest.accepted.push_back(&result);
    if (result.figures.accepted_ratio > 1 + result.figures.tolerance.value_or(0))
      ++digest.accepted_slowdowns;
  }
  digest.verdict = digest.unjudged.size() < input.results.size() ? "PASSED" : "NOTHING WAS JUDGED";
  if (!digest.failures.empty()) digest.verdict = "FAILED";
  digest.failures = WorstOfEachCauseFirst(digest.failures);
  ReportSharedCausesOnce(digest);
  digest.findings = WorstOfEachCauseFirst(digest.findings);
  digest.why_not_judged = WhyNotJudged(digest.unjudged);
  digest.notices = NoticesOf(input);
  return digest;
}

std::string FullNameOf(const Result& result) {
  const std::string name =
      result.assertion == kGoneWorkload ? result.key : KeyOf(result.test, result.workload);
  return Printable(fmt::format("{}: {}", result.suite, name));
}

std::string ShortAssertionOf(const Result& result) {
  return ReplaceAll(result.assertion, "EXPECT_", "");
}

std::string BriefWithFinding(const Result& result) {
  if (result.findings.empty() || !result.findings.front().serious) return result.brief;
  return fmt::format("{} [{}]", result.brief, result.findings.front().id);
}

std::string LocatedMessageOf(const Result& result) {
  Result message{.summary = result.summary, .details = result.details};
  message.Add("in", Printable(result.file.empty() ? result.suite
                                                  : fmt::format("{}, at {}:{}", result.suite,
                                                                result.file, result.line)));
  return MessageOf(message);
}

std::string DescribeAcceptance(const Result& result) {
  const ResultBaseline baseline = result.baseline.value_or(ResultBaseline{});
  const std::optional<double> ratio = result.figures.accepted_ratio;
  const MetricDescriptor* metric = MetricNamed(result.metric);
  if (metric == nullptr) metric = &kTimeMetric;
  const char* before = result.figures.accepted_by_stored_numbers ? "the stored number before"
                                                                 : "the baseline before";
  return Printable(fmt::format("at {:.10}{}: {}",
                               baseline.recorded.empty() ? baseline.commit : baseline.recorded,
                               ratio ? fmt::format(", {} {} against {}", metric->name,
                                                   FormatChange(metric->Shown(*ratio)), before)
                                     : "",
                               baseline.reason.empty() ? "no reason given" : baseline.reason));
}

}  // namespace peakgate
