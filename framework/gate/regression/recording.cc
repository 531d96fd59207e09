#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "core/system/error.h"
#include "gate/regression/steps.h"
#include "gate/regression/unchanged.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostEarlierChanges = 4;

// Today's amount over the baseline's, or nothing where they cannot be compared.
std::optional<double> ReplayedRatio(Assertion& assertion, const Baseline& before,
                                    std::optional<double> declared) {
  if (RecordIfUnchanged(assertion, before)) return 1;
  const Result recorded = assertion.result;
  // The estimate is enough, so noise need not use up the whole budget.
  auto& budget = assertion.project.settings.budget;
  const auto usual_budget = budget;
  const StoredFigures& figures = assertion.recorded->figures;
  if (!budget && figures.metric.empty() && figures.amount < 0.01) budget = Seconds(3);
  try {
    JudgeAgainst(assertion, before, declared, /*explains=*/false);
  } catch (const Collision&) {
    throw;
  } catch (const Error&) {
    // To record is also how one gets past a baseline that is broken.
  }
  budget = usual_budget;
  const Result judged = std::exchange(assertion.result, recorded);
  const std::optional<double> ratio = FindFigure(judged, "ratio");
  return ratio ? std::optional(*ratio / FindFigure(judged, "bias").value_or(1)) : std::nullopt;
}

// Counts the changes that have been accepted, so that of two branches' records the one that
// accepted more can be told from the one that merely came later.
void NoteChange(Assertion& assertion, const std::optional<Baseline>& before,
                std::optional<double> declared) {
  StoredFigures& figures = assertion.recorded->figures;
  const StoredFigures last = before && before->record ? before->record->figures : StoredFigures();
  const bool is_again = before && before->distance == 0;
  figures.changes = std::max(last.changes, 1);
  figures.earlier_changes = last.earlier_changes;
  if (is_again) figures.ratio = last.ratio;
  if (!before || is_again) return;
  if (!last.is_removed && !figures.error)
    figures.ratio = ReplayedRatio(assertion, *before, declared);
  const auto is_change = [&](double ratio) {
    return std::abs(std::log(ratio)) > std::log1p(assertion.Tolerance(declared));
  };
  if (!figures.ratio || is_change(*figures.ratio)) ++figures.changes;
  if (last.ratio && is_change(*last.ratio)) {
    std::vector<AcceptedChange>& earlier = figures.earlier_changes;
    earlier.push_back({before->record->commit, *last.ratio});
    if (earlier.size() > kMostEarlierChanges) earlier.erase(earlier.begin());
  }
}

// A benchmark that this machine cannot run reports an error. One that ran before is broken.
bool IsUnsupported(const Assertion& assertion, const Observation& today,
                   const std::optional<Baseline>& before) {
  const bool ran_here = before && before->record && !before->record->figures.error &&
                        !before->record->figures.is_removed &&
                        before->record->fingerprint.id == assertion.project.fingerprint.id;
  return today.error && !today.ran_in_part && !ran_here;
}

}  // namespace

// A damaged record must not block a new one.
std::optional<Baseline> BaselineBefore(const Assertion& assertion) {
  try {
    BaselineQuery query = QueryFor(assertion.project);
    query.with_removed = true;
    const auto base = std::exchange(query.base, std::nullopt);
    const Project& project = assertion.project;
    std::optional<Baseline> found = FindBaseline(project, query, assertion.result.key).baseline;
    query.base = base;
    return found || !base ? found : FindBaseline(project, query, assertion.result.key).baseline;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void RecordRegression(Assertion& assertion, std::optional<double> declared) {
  Result& result = assertion.result;
  Subject& subject = *assertion.subject;
  const Budget budget = assertion.StartBudget();
  const Observation today = subject.Observe(budget);
  const std::optional<Baseline> before = BaselineBefore(assertion);
  if (IsUnsupported(assertion, today, before)) {
    End(result, Verdict::kSkipped, fmt::format("reports an error: {}", *today.error), *today.error);
    if (!assertion.ShouldRecord(budget)) return;
    assertion.recorded = {{.processes = 1, .cores = 1, .changes = 1, .error = today.error},
                          today.libraries};
    return;
  }
  if (EndIfNotRun(result, today)) return;
  if (today.does_nothing) {
    return End(result, Verdict::kSkipped, "does nothing, so it is not recorded", "does nothing");
  }
  End(result, Verdict::kPass,
      fmt::format("{} {} {}", subject.metric().verb, subject.metric().format(today.amount),
                  today.per),
      "");
  if (!assertion.ShouldRecord(budget)) return;
  const SoloRuns runs = subject.MeasureForRecord(assertion.project.settings.replay, budget);
  if (EndIfNotRun(result, runs.best)) return;
  assertion.recorded = {runs.figures, runs.best.libraries};
  assertion.recorded->figures.limit = declared;
  if (&subject.metric() != &kTimeMetric) assertion.recorded->figures.metric = subject.metric().name;
  if (assertion.project.settings.replay && subject.WhyNoProcesses().empty())
    assertion.files = subject.TodaysUse();
  RecordInputs(assertion);
  NoteChange(assertion, before, declared);
}

}  // namespace peakgate
