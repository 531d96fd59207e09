#include "runner/launch/test_in_tool.h"

#include "causes/find_causes.h"
#include "core/system/text.h"
#include "gate/limits/benchmark_peak.h"
#include "runner/results/conclusion.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

Result RunAssertionInTool(const Suite& suite, ProjectCache& projects, AssertionName name,
                          const std::function<void(Assertion&, Explanation&)>& gather) {
  const Stopwatch stopwatch(RealClock());
  Assertion assertion{.name = std::move(name), .progress = [](const std::string& line) {
                        fmt::print("peakgate: {}\n", line);
                      }};
  Explanation explanation;
  std::unique_ptr<Subject> subject;
  GatherGuarded(assertion, [&] {
    OpenProjectFor(assertion, suite, projects);
    subject = KindOf(suite).open(assertion.project, {{assertion.name.test, assertion.name.key}},
                                 SuiteCommand(suite));
    assertion.subject = subject.get();
    assertion.evidence.metric = &subject->metric();
    NoteSurroundings(assertion, explanation);
    gather(assertion, explanation);
    if (!assertion.recorded) return;
    Capture capture;
    AddToCapture(assertion, assertion.Inspect().variables, capture);
    AcceptCapture(assertion.recording->folder, capture);
  });
  assertion.evidence.measuring = stopwatch.Elapsed();
  Result result = Conclude(assertion, std::move(explanation));
  KeepForCommand(assertion, result);
  return result;
}

}  // namespace

std::vector<Result> RunTestInTool(const Suite& suite, ProjectCache& projects,
                                  const std::string& test) {
  // Of two patterns for one kind of peak, the later one counts.
  std::map<std::string, gbench::PeakCheck> peaks;
  bool explains = false;
  std::vector<Result> results = {RunAssertionInTool(
      suite, projects, {.test = test, .key = test, .assertion = KindOf(suite).assertion},
      [&](Assertion& assertion, Explanation& explanation) {
        for (const gbench::PeakCheck& peak : gbench::ParsePeakChecks(suite.peak_words)) {
          if (!assertion.recording && MatchesFilter(test, peak.tests))
            peaks["EXPECT_" + peak.kind] = peak;
        }
        explains = assertion.Explains();
        if (!explains) return CheckRegression(assertion, std::nullopt, explanation);
        const Observation& today = ObserveToday(assertion);
        if (!today.Ran() || assertion.evidence.metric->exact) return;
        const bool is_time = assertion.evidence.metric == &kTimeMetric;
        assertion.evidence.limit = {.decision = Decision::kWithin,
                                    .call = is_time ? Seconds(today.amount) : today.run_time,
                                    .cores = today.use.cores};
      })};
  if (explains || results.front().verdict == Verdict::kSkipped) return results;
  for (const std::string& metric : suite.metrics) {
    results.push_back(RunAssertionInTool(suite, projects,
                                         {.test = test,
                                          .key = fmt::format("{} @{}", test, metric),
                                          .assertion = kMetricNoRegression},
                                         [](Assertion& assertion, Explanation& explanation) {
                                           CheckRegression(assertion, std::nullopt, explanation);
                                         }));
  }
  for (const auto& entry : peaks) {
    results.push_back(RunAssertionInTool(
        suite, projects, {.test = test, .key = test + " @" + entry.first, .assertion = entry.first},
        [&](Assertion& assertion, Explanation& /*explanation*/) {
          ObserveToday(assertion);  // for its libraries
          GatherPeak(assertion,
                     dynamic_cast<gbench::BenchmarkSubject&>(*assertion.subject).runner(),
                     entry.second);
        }));
  }
  return results;
}

}  // namespace peakgate
