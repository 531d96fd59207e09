#include "runner/launch/test_in_tool.h"

#include "causes/find_causes.h"
#include "core/system/text.h"
#include "gate/limits/benchmark_peak.h"
#include "runner/results/conclusion.h"
#include "store/project/run_size.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// The subject of a test's rows, which share it.
struct OpenedSubject {
  Project project;
  std::unique_ptr<Subject> subject;
  std::vector<std::string> rows;
};

// Opens the subject unless it is open. Without a workload's name, it takes the first row, if any.
void ChooseSubject(Assertion& assertion, OpenedSubject& opened) {
  AssertionName& name = assertion.name;
  if (!opened.subject) {
    opened.project = assertion.project;
    const Suite& suite = opened.project.suite;
    opened.subject =
        KindOf(suite).open(opened.project, {{name.test, name.key}}, SuiteCommand(suite));
    opened.rows = opened.subject->Rows();
    if (!opened.rows.empty()) name.workload = opened.rows.front();
  }
  if (opened.rows.empty()) return;
  name.key = KeyOf(name.test, name.workload);
  opened.subject->LimitTo({});
  opened.subject->ChooseRow(name.workload);
  assertion.assertions_in_run =
      std::max(AssertionsInRun(assertion.project), static_cast<int>(opened.rows.size()));
}

Result RunAssertionInTool(const Suite& suite, ProjectCache& projects, Capture& capture,
                          AssertionName name,
                          const std::function<void(Assertion&, Explanation&)>& gather,
                          OpenedSubject* shared = nullptr) {
  const Stopwatch stopwatch(RealClock());
  OpenedSubject own;
  OpenedSubject& opened = shared == nullptr ? own : *shared;
  Assertion assertion{.name = std::move(name), .progress = [](const std::string& line) {
                        fmt::print("peakgate: {}\n", line);
                      }};
  Explanation explanation;
  GatherGuarded(assertion, [&] {
    OpenProjectFor(assertion, suite, projects);
    ChooseSubject(assertion, opened);
    const std::unique_ptr<Subject>& subject = opened.subject;
    assertion.subject = subject.get();
    assertion.evidence.metric = &subject->metric();
    NoteSurroundings(assertion, explanation);
    gather(assertion, explanation);
    if (assertion.recording) AddToCapture(assertion, assertion.Inspect().variables, capture);
  });
  assertion.evidence.measuring = stopwatch.Elapsed();
  Result result = Conclude(assertion, std::move(explanation));
  KeepForCommand(assertion, result);
  return result;
}

}  // namespace

std::vector<Result> RunTestInTool(const Suite& suite, ProjectCache& projects,
                                  const std::string& test, Capture& capture) {
  // Of two patterns for one kind of peak, the later one counts.
  std::map<std::string, gbench::PeakCheck> peaks;
  bool explains = false;
  const auto judge = [&](Assertion& assertion, Explanation& explanation) {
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
  };
  OpenedSubject opened;
  std::vector<Result> results;
  do {
    results.push_back(
        RunAssertionInTool(suite, projects, capture,
                           {.test = test,
                            .workload = results.empty() ? "" : opened.rows[results.size()],
                            .key = test,
                            .assertion = KindOf(suite).assertion},
                           judge, &opened));
  } while (results.size() < opened.rows.size() && !explains);
  if (explains || results.front().verdict == Verdict::kSkipped) return results;
  for (const std::string& metric : suite.metrics) {
    results.push_back(RunAssertionInTool(suite, projects, capture,
                                         {.test = test,
                                          .key = fmt::format("{} @{}", test, metric),
                                          .assertion = kMetricNoRegression},
                                         [](Assertion& assertion, Explanation& explanation) {
                                           CheckRegression(assertion, std::nullopt, explanation);
                                         }));
  }
  for (const auto& entry : peaks) {
    results.push_back(RunAssertionInTool(
        suite, projects, capture,
        {.test = test, .key = test + " @" + entry.first, .assertion = entry.first},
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
