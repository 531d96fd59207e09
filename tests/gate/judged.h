#pragma once

#include "protocol/requests.h"
#include "reports/verdicts/result_of.h"

namespace peakgate {

// The result of a test T with that evidence, under the default settings.
inline Result JudgedResult(Evidence evidence, const Explanation& explanation = {},
                           const Waivers& waivers = {}) {
  Assertion assertion{.name = {.test = "T", .assertion = kNoRegression},
                      .evidence = std::move(evidence)};
  assertion.project.settings.waivers = waivers;
  return ResultOf(assertion, Decide(assertion.evidence, PolicyOf(assertion.project.settings)),
                  explanation);
}

inline Result JudgedComparison(const Comparison& comparison,
                               const MetricDescriptor& metric = kTimeMetric, int recorded_cores = 0,
                               const Findings& findings = {}) {
  return JudgedResult({.metric = &metric,
                       .baselines = {{.label = "old",
                                      .runs = {{.comparison = comparison}},
                                      .recorded_cores = recorded_cores}}},
                      {.findings = findings});
}

}  // namespace peakgate
