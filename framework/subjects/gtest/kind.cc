#include "subjects/kind.h"
#include "subjects/gtest/metric_subject.h"
#include "subjects/gtest/test_list.h"

namespace peakgate {
namespace {

std::unique_ptr<Subject> OpenWorkers(const Project& project, const WorkloadChoice& choice,
                                     const Command& today) {
  WorkerPlan plan{.test = choice.name.test,
                  .key = choice.name.key,
                  .today = today,
                  .given_arguments = project.suite.arguments,
                  .set_up_time = choice.test_time};
  if (const std::optional<Metric> metric = PublicMetricOf(MetricInKey(choice.name.key))) {
    return std::make_unique<MetricSubject>(project, std::move(plan), DeclaredWork(), *metric,
                                           Seconds(0));
  }
  return std::make_unique<WorkerSubject>(
      project, std::move(plan), DeclaredWork(), Profile{.time = choice.call, .cost = choice.call},
      choice.one_at_a_time ? Schedule::kOneAtATime : Schedule::kTurns);
}

}  // namespace

constinit const SuiteKind kGoogleTestKind = {.name = "googletest",
                                             .noun = "GoogleTest program",
                                             .assertion = nullptr,
                                             .list_tests = ListGoogleTests,
                                             .open = OpenWorkers};

}  // namespace peakgate
