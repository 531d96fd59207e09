#include "subjects/kinds/kinds.h"

#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/command/command_subject.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/gtest/metric_subject.h"
#include "subjects/gtest/test_list.h"
#include "subjects/gtest/worker_subject.h"
#include "subjects/suite_command.h"

namespace peakgate {

std::set<std::string> ListTests(const Suite& suite) {
  return ListTests(suite, ListingCommand(suite));
}

std::set<std::string> ListTests(const Suite& suite, const Command& start) {
  if (!fs::exists(suite.executable)) {
    throw Error("{} is not built; build the target {}", suite.executable.string(), suite.name);
  }
  if (!suite.command.empty()) return {suite.command};
  if (suite.kernel_check) return {kKernelCheckTest};
  return suite.google_benchmark ? gbench::ListBenchmarkTests(suite, start)
                                : ListGoogleTests(suite, start);
}

std::set<std::string> ListTestsUnfiltered(Suite suite) {
  suite.test_filter.clear();
  std::erase_if(suite.arguments, [](const std::string& word) {
    return word.starts_with("--gtest_filter=") || word.starts_with("--benchmark_filter=");
  });
  return ListTests(suite);
}

bool IsDisabled(const std::string& test) {
  return MatchesFilter(test, "DISABLED_*:*/DISABLED_*:*.DISABLED_*");
}

std::unique_ptr<Subject> OpenSubject(const Project& project, const Result& result,
                                     const Command& today, Seconds test_time) {
  if (!project.suite.command.empty()) return std::make_unique<CommandSubject>(project, today);
  if (project.suite.google_benchmark) {
    return std::make_unique<gbench::BenchmarkSubject>(project, result.test, today);
  }
  const Seconds call(FindFigure(result, "seconds").value_or(0));
  WorkerPlan plan{.test = result.test,
                  .key = result.key,
                  .today = today,
                  .given_arguments = project.suite.arguments,
                  .set_up_time = test_time};
  if (const std::optional<Metric> metric = MetricInKey(result.key)) {
    return std::make_unique<MetricSubject>(project, std::move(plan), DeclaredWork(), *metric,
                                           Seconds(0));
  }
  return std::make_unique<WorkerSubject>(
      project, std::move(plan), DeclaredWork(), Profile{.time = call, .cost = call},
      FindFigure(result, "one_at_a_time") ? Schedule::kOneAtATime : Schedule::kTurns);
}

}  // namespace peakgate
