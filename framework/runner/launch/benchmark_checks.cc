// Records or judges one benchmark of a suite, for ctest.

#include "runner/launch/benchmark_checks.h"

#include <fmt/format.h>
#include <functional>
#include <map>
#include <vector>
#include "core/system/text.h"
#include "gate/causes/find_causes.h"
#include "gate/limits/benchmark_peak.h"
#include "gate/regression/regression.h"
#include "protocol/requests.h"
#include "runner/launch/assertion_in_tool.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/suite_command.h"

namespace peakgate::gbench {
namespace {

// The names are those of the assertions, so that every report treats them alike.
Result Check(const Suite& suite, ProjectCache& projects, const std::string& test,
             const std::string& name,
             const std::function<void(Assertion&, BenchmarkSubject&)>& judge) {
  std::optional<BenchmarkSubject> subject;
  const std::string key = name == kNoRegression ? test : fmt::format("{} @{}", test, name);
  return JudgeInTool(
      suite, projects, {.test = test, .key = key, .assertion = name}, [&](Assertion& assertion) {
        assertion.subject = &subject.emplace(assertion.project, test, SuiteCommand(suite));
        assertion.inspect = [&] { return subject->Inspect(); };
        StartEvidence(assertion);
        judge(assertion, *subject);
      });
}

}  // namespace

std::vector<Result> JudgeBenchmark(const Suite& suite, ProjectCache& projects,
                                   const std::string& test) {
  // Of two patterns for one kind of peak, the later one counts.
  std::map<std::string, PeakCheck> peaks;
  std::vector<Result> results = {
      Check(suite, projects, test, kNoRegression,
            [&](Assertion& assertion, BenchmarkSubject& /*subject*/) {
              for (const PeakCheck& peak : ParsePeakChecks(suite.peak_words)) {
                if (!assertion.recording && MatchesFilter(test, peak.tests))
                  peaks[peak.kind] = peak;
              }
              JudgeRegression(assertion, std::nullopt);
            })};
  if (results.front().verdict == Verdict::kSkipped) return results;
  for (const auto& entry : peaks) {
    results.push_back(Check(suite, projects, test, "EXPECT_" + entry.first,
                            [&](Assertion& assertion, BenchmarkSubject& subject) {
                              subject.Observe(assertion.StartBudget());  // for its libraries
                              JudgePeak(assertion, subject.runner(), entry.second);
                            }));
  }
  return results;
}

}  // namespace peakgate::gbench
