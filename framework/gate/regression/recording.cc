#include "gate/regression/recording.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/system/error.h"
#include "gate/decide.h"
#include "gate/regression/baselines.h"
#include "gate/regression/old_runs.h"
#include "gate/regression/unchanged.h"
#include "sides/tree/all_old.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Today's side against an earlier one.
struct Step {
  std::optional<double> ratio;  // nothing where they cannot be compared
  double low = 1;               // of that ratio's interval
  double high = 1;
  bool is_green = false;  // the gate would pass it as it is
  bool has_new_kernels = false;
  std::optional<AcceptedChange> since_base;
};

bool IsOfHead(const Baseline& baseline) {
  return baseline.distance == 0 && !baseline.sources_differ;
}

// The highest of the comparisons, or the whole of a gain that is not all the code's.
Step StepOf(const Evidence& evidence, const BaselineEvidence& against) {
  const Judgement judgement = DecideAgainst(evidence, against);
  const bool takes_one = judgement.reason == Reason::kGainBesidesCode;
  Step step;
  for (const OldRun& run : against.runs) {
    if (!run.HasRatio()) continue;
    const Comparison& comparison = *run.comparison;
    const Interval& ratio = comparison.judgement.ratio;
    const double bias = comparison.bias ? comparison.bias->estimate : 1;
    if (takes_one ? &run == judgement.run : ratio.estimate / bias > step.ratio.value_or(0)) {
      step.ratio = ratio.estimate / bias;
      step.low = ratio.low / bias;
      step.high = ratio.high / bias;
    }
    step.has_new_kernels |= comparison.kernels && !comparison.kernels->changes.empty();
  }
  return step;
}

// To record is also how one gets past a baseline that is broken.
Step StepUnlessBroken(const std::function<Step()>& measure) try {
  return measure();
} catch (const Collision&) {
  throw;
} catch (const StaleEnvironment&) {
  throw;
} catch (const Error&) {
  return {};
}

// `start` gives nothing where there is nothing to compare with.
Step StepFrom(Assertion& assertion, const std::function<std::optional<BaselineEvidence>()>& start) {
  // The estimate is enough, so noise need not use up the whole budget.
  auto& budget = assertion.project.settings.budget;
  const auto usual_budget = budget;
  if (!budget && assertion.evidence.metric == &kTimeMetric &&
      assertion.evidence.today->amount < 0.01)
    budget = Seconds(3);
  const Step step = StepUnlessBroken([&] {
    std::optional<BaselineEvidence> against = start();
    if (!against) return Step();
    against->allowance = 1;
    RunAsItWas(assertion, *against);
    RunWithTodays(assertion, *against);
    return StepOf(assertion.evidence, *against);
  });
  budget = usual_budget;
  return step;
}

Step StepSinceRecord(Assertion& assertion, const Baseline& before) {
  if (RecordIfUnchanged(assertion, before)) return {.ratio = 1};
  return StepFrom(assertion, [&] {
    return StartAgainst(assertion, before, BaselineEvidence::Role::kBaseline);
  });
}

Step StepSinceRename(Assertion& assertion) {
  return StepFrom(assertion, [&] {
    const std::optional<BaselineEvidence> start = StartOfNewWorkload(assertion);
    return start && start->old_name ? start : std::nullopt;
  });
}

// A branch that has a record is compared with that, and with its base only if that has moved on.
void AddSinceBase(Step& step, const Evidence& evidence, const Baseline& base) {
  if (!step.ratio || (base.accepted_since_base && !base.accepted_ratio)) return;
  const double accepted = base.accepted_ratio.value_or(1);
  const BaselineEvidence& further = evidence.baselines.back();
  if (evidence.baselines.size() > 1 && further.baseline.commit == base.base) {
    if (const auto whole = StepOf(evidence, further).ratio) step.ratio = *whole / accepted;
  }
  step.since_base = {base.base, *step.ratio * accepted};
}

// As the gate judges a pull request.
Step StepSinceBase(Assertion& assertion, const Baseline& base) {
  if (RecordIfUnchanged(assertion, base)) return {.ratio = 1, .is_green = true};
  Evidence& evidence = assertion.evidence;
  const Step step = StepUnlessBroken([&] {
    CompareWithBaselines(assertion, base);
    const Judgement judgement = Decide(evidence, {});
    Step since = StepOf(evidence, evidence.baselines.front());
    const bool is_noise = judgement.measured == Verdict::kInconclusive &&
                          !judgement.is_not_replayed && since.ratio &&
                          *since.ratio <= 1 + evidence.tolerance;
    since.is_green = judgement.measured == Verdict::kPass || is_noise;
    AddSinceBase(since, evidence, base);
    return since;
  });
  evidence.baselines.clear();
  return step;
}

// Counts the changes that have been accepted, so that of two branches' records the one that
// accepted more can be told from the one that merely came later.
void NoteChange(StoredFigures& figures, const std::optional<Baseline>& before, const Step& step,
                double tolerance) {
  const StoredFigures last = before ? before->record->figures : StoredFigures();
  const bool is_again = before && IsOfHead(*before);
  figures.changes = std::max(last.changes, 1);
  figures.earlier_changes = last.earlier_changes;
  if (HasAmount(figures)) {
    figures.ratio = is_again ? last.ratio : step.ratio;
    figures.since_base = is_again ? last.since_base : step.since_base;
    figures.is_change = is_again && last.is_change;
  }
  if (is_again || (!before && !step.ratio)) return;

  const auto is_change = [&](double ratio) {
    return std::abs(std::log(ratio)) > std::log1p(tolerance);
  };
  figures.is_change = figures.ratio && is_change(*figures.ratio);
  if (!step.ratio || is_change(*step.ratio) || step.has_new_kernels) ++figures.changes;
  std::vector<AcceptedChange>& earlier = figures.earlier_changes;
  if (last.is_change || is_change(last.ratio.value_or(1)))
    earlier.push_back({before->record->commit, last.ratio.value_or(1)});
  while (earlier.size() > kMostEarlierChanges) earlier.erase(earlier.begin());
}

// What the base revision had lost since the last record stays unaccepted.
std::optional<double> LossOfBase(Assertion& assertion, const Baseline& last,
                                 const Step& since_base) {
  const std::optional<double> earlier = last.record->figures.unaccepted;
  const Baseline base = FindBaseline(assertion.project, assertion.name.key).baseline.value();
  if (base.record || !since_base.ratio) return earlier;
  const Step whole = StepSinceRecord(assertion, last);
  if (!whole.ratio) return earlier;
  // Later builds fail by it, so it is the least that both intervals allow, unless it has shrunk.
  const double change =
      std::min(*whole.ratio / *since_base.ratio, std::max(whole.low / since_base.high, 1.0));
  const double loss = earlier.value_or(1) * change;
  return loss > (1 + assertion.evidence.tolerance) *
                     (1 + 0.1 * std::abs(std::log(*since_base.ratio)))
             ? std::optional(loss)
             : std::nullopt;
}

// A benchmark that this machine cannot run reports an error. One that ran before is broken.
bool IsUnsupported(const Assertion& assertion, const Observation& today,
                   const std::optional<Baseline>& before) {
  const bool ran_here = before && IsRecordedHere(assertion.project, *before) &&
                        !before->record->figures.error && !before->record->figures.is_removed;
  return today.error && !today.ran_in_part && !ran_here;
}

// A damaged record must not block a new one.
std::optional<Baseline> FindUnlessDamaged(const Assertion& assertion,
                                          const BaselineQuery& query) try {
  return FindBaseline(assertion.project, query, assertion.name.key).baseline;
} catch (const Error&) {
  return std::nullopt;
}

// False where today's side gave none.
bool TakeFigures(Assertion& assertion, std::optional<double> declared) {
  const Project& project = assertion.project;
  Subject& subject = *assertion.subject;
  const SoloRuns runs = subject.MeasureAlone(subject.Today(), assertion.StartBudget());
  if (!runs.best.Ran()) {
    assertion.evidence.today = runs.best;
    return false;
  }
  assertion.recorded = {runs.figures, runs.best.libraries};
  StoredFigures& figures = assertion.recorded->figures;
  figures.limit = declared;
  if (&subject.metric() != &kTimeMetric && HasAmount(figures))
    figures.metric = subject.metric().name;
  if (project.settings.replay && IsEverRun(project.suite) && assertion.WhyNoProcesses().empty())
    assertion.files = subject.TodaysUse();
  RecordInputs(assertion);
  return true;
}

// Nothing unless the gate's own verdict is a gain, by replay: stored numbers also fall on a quiet
// day.
std::optional<Step> GainSince(Assertion& assertion, const Baseline& baseline) {
  if (RecordIfUnchanged(assertion, baseline)) return std::nullopt;
  Evidence& evidence = assertion.evidence;
  const Step step = StepUnlessBroken([&] {
    CompareWithBaselines(assertion, baseline);
    return Decide(evidence, {}).measured == Verdict::kImproved
               ? StepOf(evidence, evidence.baselines.front())
               : Step();
  });
  evidence.baselines.clear();
  // A new record would also accept what this one left unaccepted.
  const double owed = baseline.record ? baseline.record->figures.unaccepted.value_or(1) : 1;
  return step.ratio && step.high * owed < 1 ? std::optional(step) : std::nullopt;
}

// It is held to the nearest record of any other workload, which a gain would move to HEAD.
void RequireNewWorkloadNotSlower(Assertion& assertion) {
  CompareNewWorkload(assertion);
  const Judgement judgement = Decide(assertion.evidence, {});
  const bool fails = judgement.measured == Verdict::kFail || judgement.is_not_replayed;
  assertion.evidence.baselines.clear();
  if (fails) {
    throw Error(
        "It has no record, and fails against the commit of the last one. A new record would hide "
        "that. Fix it, or record it without --improved.");
  }
}

}  // namespace

void RecordGain(Assertion& assertion, std::optional<double> declared) {
  const Project& project = assertion.project;
  const std::string& key = assertion.name.key;
  const Observation today = ObserveToday(assertion);
  const std::optional<Baseline> last = FindRecorded(project, key);
  if (IsUnsupported(assertion, today, last))
    assertion.evidence.interruption = {Reason::kUnsupported, *today.error};
  if (!today.Ran() || today.does_nothing) return;
  if (!last) return RequireNewWorkloadNotSlower(assertion);
  if (IsOfHead(*last)) return;

  std::optional<Step> gain = GainSince(assertion, *last);
  // A pull request's record outranks its base, which may be faster than the last record.
  if (gain && project.settings.base) {
    const Baseline base = FindBaseline(project, key).baseline.value();
    if (base.commit != last->commit) gain = GainSince(assertion, base);
  }
  if (gain && TakeFigures(assertion, declared))
    NoteChange(assertion.recorded->figures, last, *gain, assertion.evidence.tolerance);
}

void RecordRegression(Assertion& assertion, std::optional<double> declared) {
  const Project& project = assertion.project;
  const Observation today = ObserveToday(assertion);
  BaselineQuery query = QueryFor(project);
  const std::optional<Baseline> base =
      query.base ? FindBaseline(project, assertion.name.key).baseline : std::nullopt;
  query.base.reset();
  query.with_removed = true;
  const std::optional<Baseline> last = FindUnlessDamaged(assertion, query);
  if (IsUnsupported(assertion, today, last)) {
    assertion.evidence.interruption = {Reason::kUnsupported, *today.error};
    if (assertion.ShouldRecord(assertion.StartBudget()))
      assertion.recorded = {{.processes = 1, .cores = 1, .changes = 1, .error = today.error},
                            today.libraries};
    return;
  }
  if (!today.Ran() || today.does_nothing || !assertion.ShouldRecord(assertion.StartBudget()))
    return;

  const bool follows_record = last && !last->record->figures.is_removed;
  const bool is_again = last && IsOfHead(*last);
  Step step;
  if (base && !is_again) {
    step = StepSinceBase(assertion, *base);
    if (step.is_green && follows_record) return;
  }
  if (!TakeFigures(assertion, declared)) return;
  StoredFigures& figures = assertion.recorded->figures;
  if (!base && follows_record && !is_again) step = StepSinceRecord(assertion, *last);
  if (!base && !last) step = StepSinceRename(assertion);
  if (assertion.recording->scope == RecordingRequest::Scope::kNew &&
      step.ratio > 1 + assertion.evidence.tolerance) {
    assertion.recorded.reset();
    throw Error(
        "It is not new, but was renamed or resized, and costs {:+.1f}%. To accept that, record it "
        "without --new-only.",
        100 * (*step.ratio - 1));
  }
  if (base && follows_record && HasAmount(figures))
    figures.unaccepted = LossOfBase(assertion, *last, step);
  NoteChange(figures, last, step, assertion.evidence.tolerance);
  if (!base) return;
  // See ChangesBeforeBranch.
  std::stable_partition(figures.earlier_changes.begin(), figures.earlier_changes.end(),
                        [&](const AcceptedChange& change) {
                          return !base->changes_since_base.contains(change.commit);
                        });
}

}  // namespace peakgate
