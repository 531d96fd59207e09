#include <algorithm>
#include "gate/causes/attempt.h"
#include "gate/pairs.h"
#include "gate/regression/steps.h"
#include "sides/tree/control_tree.h"
#include "sides/tree/fixtures.h"

namespace peakgate {

std::optional<Interval> MeasureBias(const Regression& regression, const Side& old_side) {
  const double negligible = 1 + std::min(0.005, regression.terms.tolerance / 2);
  Assertion& assertion = regression.assertion;
  std::optional<Interval> bias;
  // A copy would not find its fixtures, nor the files of a run that was not traced.
  if (!assertion.subject->NeedsControl() || !old_side.files->is_known ||
      NeedsFixtures(old_side.old_program->suite))
    return bias;
  Attempt(assertion.result, "The control run of the baseline against itself failed", [&] {
    const ControlTree copy(*old_side.old_program, *old_side.files);
    Side control = old_side;
    control.name = "control";
    control.command = copy.Move(old_side.command);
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
