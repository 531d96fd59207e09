#include "commands/compare/live_sides.h"

#include "causes/blame.h"
#include "causes/find_causes.h"
#include "core/settings/values.h"
#include "gate/compare.h"
#include "machine/cpu/facts.h"
#include "protocol/requests.h"

namespace peakgate {

Assertion AssertionWithoutProject(Suite suite, const std::string& test,
                                  const CompareOptions& options) {
  Assertion assertion{.name = {.test = test, .assertion = kNoRegression},
                      .project = {.suite = std::move(suite),
                                  .settings = LoadSettings(fs::current_path(), fs::current_path(),
                                                           CurrentVariables()),
                                  .fingerprint = FingerprintOf(HostMachine())},
                      .assertions_in_run = 1};
  assertion.evidence.tolerance =
      options.tolerance ? ParseTolerance(*options.tolerance, "--tolerance")
                        : assertion.Tolerance(assertion.project.settings, std::nullopt);
  return assertion;
}

void CompareLiveSides(Assertion& assertion, const Side& old_side, const std::string& label,
                      Explanation& explanation) {
  NoteSurroundings(assertion, explanation);
  ObserveToday(assertion);
  ReadySide before(old_side);
  ReadySide after(assertion.subject->Today());
  const Comparison comparison =
      Compare(assertion, before, after,
              {.tolerance = assertion.evidence.tolerance, .pairs = {.may_share_starts = true}});
  assertion.evidence.baselines.push_back({.label = label, .runs = {{.comparison = comparison}}});
  ExplainSlowdown(assertion, old_side, comparison, explanation);
}

}  // namespace peakgate
