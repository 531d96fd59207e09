#include <fmt/format.h>
#include <algorithm>
#include "core/system/text.h"
#include "gate/pairs.h"
#include "gate/regression/changes.h"
#include "gate/regression/steps.h"
#include "gate/replayed_side.h"
#include "sides/tree/all_old.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

Comparison Compare(const Regression& regression, const Side& old_side, double tolerance,
                   const Budget& budget) {
  Subject& subject = *regression.assertion.subject;
  PairOptions options = PairOptionsFor(regression.baseline.record);
  options.may_share_starts = true;
  Comparison comparison =
      CompareSides(subject, old_side, subject.Today(), tolerance, budget, options);
  // Noise only lowers a count of cores, so the higher of two is the truer.
  CoreUse& use = comparison.new_side.use;
  use.cores = std::max(use.cores, regression.today.use.cores);
  return comparison;
}

// What the test process itself takes, where the workers would pass and take something else.
std::optional<double> OwnAmountIfWorkersDiffer(const Regression& regression,
                                               const Comparison& comparison) {
  if (comparison.pairs.empty() || !comparison.same_work || IsWorse(comparison.judgement.change)) {
    return std::nullopt;
  }
  return regression.assertion.subject->OwnAmountIfFarFrom(comparison.new_side.amount,
                                                          regression.assertion.StartBudget());
}

void EndForOtherMeasurement(const Regression& regression, double own, double replayed) {
  Result& result = regression.assertion.result;
  const auto format = regression.terms.metric->format;
  End(result, Verdict::kInconclusive,
      fmt::format("takes {} in the test but {} when run again in a fresh process, so the "
                  "comparison is not measuring the same work",
                  format(own), format(replayed)),
      "its time differs in a fresh process");
  result.Add("fix",
             "Create everything that the workload needs in the test's set-up, in the same way in "
             "every process.");
}

// A bias that the control shows is added to the tolerance.
void AllowForBias(Regression& regression, const Side& old_side, Comparison& comparison) {
  const std::optional<Interval> bias = MeasureBias(regression, old_side);
  if (!bias) return;
  Result& result = regression.assertion.result;
  double& tolerance = regression.terms.tolerance;
  result.figures["bias"] = bias->estimate;
  result.Add("bias", fmt::format("The baseline's own time changes by {} when it is started the way "
                                 "today's program is. That bias is added to the tolerance of {}.",
                                 DescribeChange(*bias), FormatShare(tolerance)));
  const bool is_clear = comparison.judgement.ratio.low > (1 + tolerance) * bias->high;
  tolerance = (1 + tolerance) * bias->estimate - 1;
  if (!is_clear) {
    comparison = Compare(regression, old_side, tolerance, regression.assertion.StartBudget());
  }
}

void NameOldFiles(const Regression& regression, const Side& old_side) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<fs::path> files = OldFilesThatDiffer(*old_side.old_program, *old_side.files);
  std::erase(files, regression.assertion.project.suite.executable);
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(files.size(), kMostNamed); ++i) {
    lines.push_back(
        fmt::format("{} differs from the baseline's copy", Printable(files[i].native())));
  }
  if (files.size() > kMostNamed)
    lines.push_back(fmt::format("and {} more", files.size() - kMostNamed));
  if (!lines.empty()) regression.assertion.result.Add("uses", Join(lines, "\n"));
}

// Today's, with the tuning that the old side had.
Variables OldVariables(const Regression& regression) {
  Variables today = regression.assertion.subject->Today().command.variables;
  if (HasOwnRecord(regression)) {
    return WithTuningVariables(today, regression.baseline.record->environment.variables);
  }
  // Values that were chosen for other hardware could slow the old side, and so let a regression
  // pass. Only what the project itself sets is taken from the old commit.
  const Variables declared = TuningVariables(DeclaredVariables(regression.assertion.project.suite));
  std::optional<Variables> tuning = regression.old_side.declared_tuning;
  if (!tuning || *tuning == declared) return today;
  for (const auto& [name, value] : TuningVariables(today)) {
    if (!declared.contains(name)) tuning->emplace(name, value);
  }
  return WithTuningVariables(today, *tuning);
}

}  // namespace

void JudgeByReplay(Regression& regression) {
  Assertion& assertion = regression.assertion;
  Result& result = assertion.result;
  const Terms& terms = regression.terms;
  result.baseline->method = NameOf(regression.old_side.method);

  Command start = assertion.subject->Today().command;
  start.variables = OldVariables(regression);
  std::optional<ReplayedSide> replayed;
  Comparison comparison;
  try {
    replayed.emplace(assertion.project, *assertion.subject, *regression.old_side.program,
                     ReplayedSide::Request{.start = start, .progress = assertion.progress});
    // Neither a trial run nor a further build is measuring.
    regression.budget = assertion.StartBudget();
    comparison = Compare(regression, replayed->side(), terms.tolerance, regression.budget);
    while (const std::optional<double> own = OwnAmountIfWorkersDiffer(regression, comparison)) {
      if (!assertion.subject->ReplayMore()) {
        return EndForOtherMeasurement(regression, *own, comparison.new_side.amount);
      }
      replayed->RepeatTrial();
      comparison = Compare(regression, replayed->side(), terms.tolerance, assertion.StartBudget());
    }
  } catch (const WorkerFault& fault) {
    if (fault.kind() != WorkerFault::Kind::kLacksWorkload) {
      result.Add("baseline",
                 fmt::format("{}, from its {}", terms.old_name, result.baseline->method));
      throw;
    }
    result.is_new = !regression.baseline.record;
    regression.lacks_test = true;
    return EndWithNoBaseline(assertion, fmt::format("at {}, {}", terms.old_name, fault.what()),
                             regression.today);
  }
  const Side& old_side = replayed->side();
  regression.old_seen = comparison.old_side;
  regression.lacks_test = !comparison.same_work;
  if (IsWorse(comparison.judgement.change)) AllowForBias(regression, old_side, comparison);

  EndByComparison(result, comparison, terms, regression.budget);
  if (!result.figures.contains("ratio") || !regression.explains) return;
  if (result.verdict == Verdict::kFail) {
    NameOldFiles(regression, old_side);
    if (IsWorse(comparison.judgement.change)) {
      LayBlame(regression, old_side, comparison);
    } else {
      ShowChanges(assertion, regression.baseline, {});  // the failure has named its own cause
    }
  }
  CheckDrift(regression, old_side, comparison);
}

}  // namespace peakgate
