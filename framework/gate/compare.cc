#include "gate/compare.h"

#include <algorithm>

#include "gate/layouts.h"
#include "gate/pairs.h"
#include "sides/tree/control_tree.h"
#include "sides/tree/fixtures.h"

namespace peakgate {
namespace {

Comparison TakePairs(const Assertion& assertion, const Side& old_side, const Side& new_side,
                     const Terms& terms) {
  Subject& subject = *assertion.subject;
  // Neither a trial run nor a build is measuring.
  const Budget budget = assertion.StartBudget();
  PairOptions options = terms.pairs;
  options.tolerance = terms.precision ? 0 : terms.tolerance;
  const std::unique_ptr<PairSource> source = subject.StartPairs(old_side, new_side, options);
  Comparison comparison = terms.precision ? RunPairsForRatio(*source, subject.metric(),
                                                             *terms.precision, budget, RealClock())
                                          : RunPairs(*source, subject.metric(), terms.tolerance,
                                                     budget, RealClock(), terms.watched_ratio);
  // Noise only lowers a count of cores, so the higher of two is the truer.
  if (const auto& today = assertion.evidence.today; today && new_side.old_program == nullptr) {
    comparison.new_side.use.cores = std::max(comparison.new_side.use.cores, today->use.cores);
  }
  return comparison;
}

// What the test process itself takes, where the workers would pass and take something else.
std::optional<double> OwnAmountIfWorkersDiffer(const Assertion& assertion,
                                               const Comparison& comparison) {
  if (assertion.test == nullptr || comparison.pairs.empty() || !comparison.same_work ||
      IsWorse(comparison.judgement.change))
    return std::nullopt;
  return assertion.test->OwnAmountIfFarFrom(comparison.new_side.amount, assertion.StartBudget());
}

bool NeedsControl(const Assertion& assertion, const Comparison& comparison, const Terms& terms) {
  constexpr Seconds kLongestBiasedRun{2};
  const bool looks_slower = terms.precision ? comparison.judgement.ratio.low > 1 + terms.tolerance
                                            : IsWorse(comparison.judgement.change);
  const auto& today = assertion.evidence.today;
  return looks_slower && comparison.HasRatio() && assertion.subject->metric().has_bias &&
         (!today || today->run_time < kLongestBiasedRun);
}

// Sets the old program against itself, in the new side's place. Returns the ratio, if that shows a
// bias against the new side.
std::optional<Interval> MeasureBias(const Assertion& assertion, const Side& old_side,
                                    const Side& new_side, const Terms& terms, Seconds length) {
  const double tolerance = std::max(terms.tolerance, assertion.evidence.tolerance);
  const double negligible = 1 + std::min(0.005, tolerance / 2);
  Side control = old_side;
  control.name = "control";
  std::optional<ControlTree> copy;
  if (old_side.old_program != nullptr && new_side.old_program == nullptr) {
    // A copy would not find its fixtures, nor the files of a run that was not traced.
    if (!old_side.files->is_known || NeedsFixtures(old_side.old_program->suite))
      return std::nullopt;
    control.command = copy.emplace(*old_side.old_program, *old_side.files).Move(old_side.command);
    control.copy_folder = copy->folder();
  }
  const Comparison comparison = CompareBriefly(*assertion.subject, old_side, control, tolerance,
                                               Budget(RealClock(), std::max(Seconds(1), length)),
                                               {.may_pin = terms.pairs.may_pin});
  const Interval& ratio = comparison.judgement.ratio;
  return !comparison.pairs.empty() && ratio.low > negligible ? std::optional(ratio) : std::nullopt;
}

bool MayBeOfLayout(const Assertion& assertion, const Comparison& comparison, const Terms& terms) {
  const auto& [change, ratio, is_of_totals] = comparison.judgement;
  // A move that costs about the tolerance leaves the verdict open.
  const bool is_open = change == Change::kUnknown && ratio.low > 1;
  return (change != Change::kUnknown || is_open) && change != Change::kFirstCall &&
         !terms.precision && comparison.HasRatio() && !assertion.subject->metric().exact &&
         !comparison.new_side.on_device;
}

void AllowForBias(const Assertion& assertion, const Side& old_side, const Side& new_side,
                  const Terms& terms, Comparison& comparison) {
  std::optional<Interval> bias;
  try {
    bias = MeasureBias(assertion, old_side, new_side, terms, comparison.elapsed);
  } catch (const std::exception& error) {
    comparison.control_fault = error.what();
  }
  if (!bias) return;
  Terms wider = terms;
  wider.tolerance = (1 + terms.tolerance) * bias->estimate - 1;
  if (!terms.precision && comparison.judgement.ratio.low <= (1 + terms.tolerance) * bias->high) {
    comparison = TakePairs(assertion, old_side, new_side, wider);
  }
  comparison.tolerance = wider.tolerance;
  comparison.bias = bias;
}

}  // namespace

ReadySide::ReadySide(const Assertion& assertion, const OldProgram& program,
                     ReplayedSide::Request request) {
  if (IsEverRun(program.suite)) {
    replayed_.emplace(assertion.project, *assertion.subject, program, std::move(request));
  } else {
    plain_ = {request.name, {{program.suite.executable}}, &program};
  }
}

Comparison Compare(const Assertion& assertion, ReadySide& old_side, ReadySide& new_side,
                   const Terms& terms) {
  Comparison comparison = TakePairs(assertion, old_side.side(), new_side.side(), terms);
  while ((comparison.amount_in_test = OwnAmountIfWorkersDiffer(assertion, comparison))) {
    if (!assertion.test->ReplayMore()) return comparison;
    old_side.RepeatTrial();
    new_side.RepeatTrial();
    comparison = TakePairs(assertion, old_side.side(), new_side.side(), terms);
  }
  if (NeedsControl(assertion, comparison, terms))
    AllowForBias(assertion, old_side.side(), new_side.side(), terms, comparison);
  if (MayBeOfLayout(assertion, comparison, terms))
    JudgeOverLayouts(assertion, old_side.side(), new_side.side(), terms, comparison);
  return comparison;
}

}  // namespace peakgate
