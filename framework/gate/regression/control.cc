#include <algorithm>
#include "elf/libraries.h"
#include "gate/causes/attempt.h"
#include "gate/pairs.h"
#include "gate/regression/steps.h"
#include "store/snapshots/stand_in.h"

namespace peakgate {

std::optional<Interval> MeasureBias(const Regression& regression, const Side& old_side) {
  const double negligible = 1 + std::min(0.005, regression.terms.tolerance / 2);
  Assertion& assertion = regression.assertion;
  std::optional<Interval> bias;
  if (!assertion.subject->NeedsControl()) return bias;
  Attempt(assertion.result, "The control run of the baseline against itself failed", [&] {
    const Suite& suite = assertion.project.suite;
    const StandIn stand_in(*old_side.old_program, suite, AllOf(assertion.inspect().libraries));
    const Side control{
        "control",
        CommandFor(stand_in.program(), suite, OldVariables(regression), Libraries::kRecorded, {}),
        old_side.old_program};
    const Budget budget(RealClock(), std::max(Seconds(1), regression.budget.Elapsed()));
    const Comparison comparison =
        CompareSides(*assertion.subject, old_side, control, regression.terms.tolerance, budget,
                     PairOptionsFor(regression.baseline.record));
    const Interval& ratio = comparison.judgement.ratio;
    if (!comparison.pairs.empty() && ratio.low > negligible) bias = ratio;
  });
  return bias;
}

}  // namespace peakgate
