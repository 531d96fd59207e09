#include "gate/regression/baselines.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/system/error.h"
#include "gate/decide.h"
#include "gate/regression/old_runs.h"
#include "gate/regression/record_checks.h"
#include "gate/regression/shared_packages.h"
#include "sides/changes/test_files.h"
#include "store/records/accepted_changes.h"
#include "subjects/kinds/kinds.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

using Role = BaselineEvidence::Role;

// A pull request that is surely slower by this much is also held to the last record.
constexpr double kLeastCreep = 1.01;

std::optional<Baseline> LastRecordOf(const Assertion& assertion,
                                     const BaselineEvidence& against) try {
  return FindRecorded(assertion.project,
                      against.old_name ? against.old_name->key : assertion.name.key);
} catch (const Error&) {
  return std::nullopt;  // a base revision is judged without the records
}

// A suite does not list its headers.
bool MayHaveBeenOfSuite(const BaselineEvidence& against, const std::string& file) {
  return IsHeader(file) || std::ranges::none_of(against.runs, [&](const OldRun& run) {
           return run.side.own_sources && !run.side.own_sources->contains(file);
         });
}

// The tests that the commit has and today's suite has not, whatever they were renamed to.
std::vector<std::string> GoneBeside(const Project& project, const BaselineEvidence& against) {
  const RenamedTests renamed = TestsRenamedSince(project, against.baseline.commit);
  std::set<std::string> gone;
  for (const auto& [test, file] : renamed.gone) {
    if (MayHaveBeenOfSuite(against, file)) gone.insert(test);
  }
  const auto tests = TestFilesSince(project, against.baseline.commit);
  gone.insert(tests->gone.begin(), tests->gone.end());
  for (const OldRun& run : against.runs)
    gone.insert(run.side.gone_suites.begin(), run.side.gone_suites.end());
  // Records also know the tests that a macro or a loop makes, but not when they went.
  if (!project.settings.base) {
    const std::set<std::string> todays = ListTestsUnfiltered(project.suite);
    for (const auto& [key, baseline] : AcceptedBaselines(project)) {
      const StoredFigures& figures = baseline.record->figures;
      if (IsRecordedHere(project, baseline) && figures.replayed && !todays.contains(figures.test) &&
          !WasRenamed(renamed, key))
        gone.insert(figures.test);
    }
  }
  return {gone.begin(), gone.end()};
}

// For a workload that the commit lacks, or has under another name.
void LookForGoneTests(const Assertion& assertion, BaselineEvidence& against) {
  const Project& project = assertion.project;
  if (!IsNewTo(against)) return;
  const bool has_ratio = HasAnyRatio(against);
  if (has_ratio && !TestFilesSince(project, against.baseline.commit)->holds_new_code) return;
  against.gone = GoneBeside(project, against);
  for (const std::string& row : assertion.subject->GoneRows())
    against.gone.push_back(KeyOf(assertion.name.test, row));
  if (against.gone.empty() || !has_ratio) return;
  // Both sides had that code, which may be the gone test's under a new name.
  for (OldRun& run : against.runs) {
    if (!run.HasRatio()) continue;
    run.comparison.reset();
    run.side.obstacle = Obstacle::kFailed;
    run.side.error = "it needs code that only today's sources have";
  }
}

// It is kept in the evidence also where it throws.
BaselineEvidence& RunAllSides(Assertion& assertion, BaselineEvidence start,
                              std::optional<double> watched_ratio = std::nullopt) {
  BaselineEvidence& against = assertion.evidence.baselines.emplace_back(std::move(start));
  if (against.runs.empty()) RunAsItWas(assertion, against, watched_ratio);
  RunWithTodays(assertion, against, watched_ratio);
  LookForGoneTests(assertion, against);
  return against;
}

// One that cannot be run leaves the verdict to the others.
void TryFurtherBaseline(Assertion& assertion, const std::function<void()>& run) {
  std::vector<BaselineEvidence>& baselines = assertion.evidence.baselines;
  const std::size_t count = baselines.size();
  try {
    run();
  } catch (const Collision&) {
    throw;
  } catch (const Error&) {
    baselines.resize(count);
  }
}

void RunFurther(Assertion& assertion, BaselineEvidence start) {
  TryFurtherBaseline(assertion, [&] {
    BaselineEvidence& against = assertion.evidence.baselines.emplace_back(std::move(start));
    RunAsItWas(assertion, against);
    if (against.role != Role::kDriftOnly) RunWithTodays(assertion, against);
  });
}

// What the record accepts against the one before it, with the steps that its branch took on the
// way.
std::optional<double> AcceptedSince(const Baseline& stand_in,
                                    const std::optional<RecordedBaseline>& before,
                                    double tolerance) {
  if (stand_in.accepted_since_base) return stand_in.accepted_ratio;
  const StoredFigures& figures = stand_in.record->figures;
  // The other branch may have had the same gain.
  const double least = stand_in.concurrent ? 1 : 0;
  if (figures.since_base) {
    std::vector<AcceptedChange> unknown;
    if (before) {
      unknown = AcceptedChanges(stand_in.record->commit, figures)
                    .UnknownTo({before->commit, before->figures});
    }
    const double ratio = RatioOfStack(figures, [&](const AcceptedChange& change) {
      return std::ranges::count(unknown, change) > 0 &&
             !stand_in.changes_elsewhere.contains(change.commit);
    });
    return std::max(ratio * figures.unaccepted.value_or(1), least);
  }
  if (stand_in.concurrent) return std::max(stand_in.concurrent->ratio, least);
  if (!figures.ratio) return std::nullopt;
  double ratio = *figures.ratio * figures.unaccepted.value_or(1);
  int steps = figures.changes - (before ? before->figures.changes : 0) -
              (std::abs(std::log(*figures.ratio)) > std::log1p(tolerance) ? 1 : 0);
  for (auto change = figures.earlier_changes.rbegin();
       change != figures.earlier_changes.rend() && steps-- > 0; ++change) {
    ratio *= std::max(change->ratio, 1.0);
  }
  return ratio;
}

// That ratio is one measurement, and other hardware may pay more for the same change.
double WithRoom(const Assertion& assertion, const Baseline& accepted, double ratio) {
  if (!IsRecordedHere(assertion.project, accepted)) ratio = std::pow(std::max(ratio, 1.0), 1.5);
  return ratio * (1 + assertion.evidence.tolerance) * (1 + 0.1 * std::abs(std::log(ratio)));
}

// Nothing beyond the cut of a shallow clone.
std::optional<std::string> CommitBeforeStandIn(const Project& project, const Baseline& baseline) {
  std::optional<std::string> parent = project.repository->FirstParent(baseline.stand_in);
  return parent && project.repository->HasOwnCommit(*parent) ? parent : std::nullopt;
}

Baseline BaselineOfCommit(const Project& project, const std::string& commit,
                          const std::string& key) {
  BaselineQuery query = QueryFor(project);
  query.start = commit;
  query.base.reset();
  Baseline found = FindBaseline(project.repository.get(), query, key)
                       .baseline.value_or(Baseline{.commit = commit});
  found.distance.reset();
  return found;
}

std::optional<Baseline> BaselineBefore(const Assertion& assertion, const Baseline& stand_in,
                                       const std::string& key) {
  if (stand_in.accepted_since_base) return Baseline{.commit = stand_in.base};
  const std::optional<std::string> parent = CommitBeforeStandIn(assertion.project, stand_in);
  if (!parent) return std::nullopt;
  return BaselineOfCommit(assertion.project, *parent, key);
}

// What a record left unaccepted came before it, so only the baseline before shows the cause.
void CheckUnaccepted(Assertion& assertion, const Baseline& baseline) {
  const std::optional<AcceptedChange>& base = baseline.record->figures.since_base;
  if (!base || !assertion.project.repository->HasOwnCommit(base->commit)) return;
  TryFurtherBaseline(assertion, [&] {
    const Baseline before = BaselineOfCommit(assertion.project, base->commit, assertion.name.key);
    BaselineEvidence against = StartAgainst(assertion, before, Role::kBeforeStandIn);
    against.allowance = WithRoom(assertion, baseline, base->ratio);
    RunFurther(assertion, std::move(against));
  });
}

void CheckStandIn(Assertion& assertion, const BaselineEvidence& first) {
  const Baseline stand_in = first.baseline;
  const bool has_recorded_time = first.drift && !first.drift->is_beyond_noise;
  if (!stand_in.record->figures.ratio && has_recorded_time) return;
  TryFurtherBaseline(assertion, [&] {
    const std::optional<Baseline> before = BaselineBefore(
        assertion, stand_in, first.old_name ? first.old_name->key : assertion.name.key);
    if (!before) return;
    const std::optional<double> accepted =
        AcceptedSince(stand_in, before->record, assertion.evidence.tolerance);
    BaselineEvidence against = StartAgainst(assertion, *before, Role::kBeforeStandIn);
    against.allowance = WithRoom(assertion, stand_in, accepted.value_or(1));
    if (first.old_name) against.old_name = first.old_name;
    RunFurther(assertion, std::move(against));
  });
}

// A snapshot is the recorded program itself, but today's test cannot be built against it.
bool SnapshotMayHaveOtherTest(const Project& project, const BaselineEvidence& first) {
  const Baseline& baseline = first.baseline;
  if (!baseline.IsOtherCode() || baseline.IsBase() || !HasAnyRatio(first)) return false;
  const std::optional<std::string> parent = CommitBeforeStandIn(project, baseline);
  return parent && !TestFilesSince(project, *parent)->changed.empty();
}

// The record was made against another base. What the base lost since then is not the branch's
// fault, and neither its gain nor a branch in between may cover more than was accepted.
void CheckBaseOfAccepted(Assertion& assertion, const Baseline& accepted, bool has_failed) {
  const Repository& repository = *assertion.project.repository;
  const std::string& recorded = accepted.record->commit;
  const std::optional<AcceptedChange>& own_base = accepted.record->figures.since_base;
  const bool has_same_base =
      own_base ? own_base->commit == accepted.base
               : repository.HasOwnCommit(recorded) &&
                     repository.MergeBase(accepted.base, recorded) == accepted.base;
  if (!accepted.accepted_ratio || has_same_base) return;
  BaselineEvidence against =
      StartAgainst(assertion, {.commit = accepted.base}, Role::kBaseOfAccepted);
  // The base may have had the same gain.
  const double ratio = std::max(*accepted.accepted_ratio, has_failed ? 0.0 : 1.0);
  against.allowance = WithRoom(assertion, accepted, ratio);
  RunFurther(assertion, std::move(against));
}

// Whether the base revision takes far longer than the last record, with a dependency to explain it.
bool MayHaveDrifted(const Assertion& assertion, const BaselineEvidence& base,
                    const RecordedBaseline& record) {
  const OldRun& run = base.runs.front();
  const std::optional<double> far = DriftLimitOf(assertion, base, record);
  if (base.drift || !far || !run.HasRatio() || run.comparison->old_quiet_amount <= *far)
    return false;
  const std::vector<Difference> changes = ChangesSinceRecord(assertion, record);
  return std::any_of(changes.begin(), changes.end(), IsOfDependency);
}

void CheckLastRecord(Assertion& assertion, const Baseline& last, const Judgement& judgement) {
  const BaselineEvidence& base = *judgement.against;
  const bool creeps = std::any_of(base.runs.begin(), base.runs.end(), [](const OldRun& run) {
    return run.HasRatio() &&
           run.comparison->judgement.ratio.low >
               kLeastCreep * (run.comparison->bias ? run.comparison->bias->estimate : 1);
  });
  const bool is_held =
      creeps || judgement.is_not_replayed ||
      (!HasAnyRatio(base) && base.runs.front().side.obstacle == Obstacle::kNoSuite);
  if (!is_held && !MayHaveDrifted(assertion, base, *last.record)) return;
  BaselineEvidence against =
      StartAgainst(assertion, last, is_held ? Role::kLastRecord : Role::kDriftOnly);
  if (!against.old_name) against.old_name = base.old_name;
  RunFurther(assertion, std::move(against));
}

void CompareFrom(Assertion& assertion, BaselineEvidence start) {
  Evidence& evidence = assertion.evidence;
  // The judgement and `first` point into it.
  evidence.baselines.reserve(2);
  const Baseline baseline = start.baseline;
  const bool is_base = !baseline.base.empty() && !baseline.accepted_since_base;
  std::optional<Baseline> last = is_base ? LastRecordOf(assertion, start) : std::nullopt;
  if (last && last->commit == baseline.commit) last.reset();
  BaselineEvidence& first =
      RunAllSides(assertion, std::move(start), last ? std::optional(kLeastCreep) : std::nullopt);
  // A snapshot is of the recorded commit itself.
  if (first.runs.front().side.method == Method::kSnapshot || !HasAnyRatio(first))
    first.needs_trust = false;
  first.shared_packages = SharedPackagesOf(assertion, first);

  const Judgement judgement = DecideAgainst(evidence, first);
  if (judgement.reason == Reason::kNoOldSide &&
      first.runs.front().side.obstacle != Obstacle::kOtherBuild &&
      first.runs.front().side.obstacle != Obstacle::kNoWorkload) {
    first.stored = CompareWithNumbers(assertion, first.baseline);
  }
  if (judgement.measured == Verdict::kFail) {
    if (baseline.accepted_since_base && !IsFault(judgement))
      CheckBaseOfAccepted(assertion, baseline, /*has_failed=*/true);
    else if (first.allowance < 1 && HasAnyRatio(first))
      CheckUnaccepted(assertion, baseline);
  } else if (first.needs_trust || SnapshotMayHaveOtherTest(assertion.project, first)) {
    CheckStandIn(assertion, first);
  } else if (baseline.is_ratio_to_base) {
    CheckBaseOfAccepted(assertion, baseline, /*has_failed=*/false);
  } else if (last) {
    CheckLastRecord(assertion, *last, judgement);
  }
}

}  // namespace

BaselineEvidence StartAgainst(const Assertion& assertion, const Baseline& baseline, Role role) {
  const Project& project = assertion.project;
  BaselineEvidence against{.role = role,
                           .baseline = WithRecordedCommit(project, baseline, assertion.progress)};
  const std::optional<RecordedBaseline>& record = baseline.record;
  if (!record) {
    against.old_name = NameBefore(TestsRenamedSince(project, baseline.commit),
                                  {assertion.name.test, assertion.name.key});
    return against;
  }
  // A pull request is not held to what its base revision has left unaccepted.
  if (baseline.base.empty()) against.allowance = 1 / record->figures.unaccepted.value_or(1);
  against.needs_trust =
      role == Role::kBaseline && against.baseline.IsOtherCode() && !baseline.IsBase();
  return against;
}

void CompareWithBaselines(Assertion& assertion, const Baseline& baseline) {
  CompareFrom(assertion, StartAgainst(assertion, baseline, Role::kBaseline));
}

std::optional<BaselineEvidence> StartOfNewWorkload(const Assertion& assertion) {
  const Project& project = assertion.project;
  if (!project.settings.replay || !HasProject(project.suite) || !IsEverRun(project.suite))
    return std::nullopt;
  std::optional<Baseline> nearest;
  try {
    nearest = BaselineOfNewWorkload(project);
  } catch (const Error&) {
    return std::nullopt;  // a damaged record of another workload
  }
  if (!nearest) return std::nullopt;
  Baseline start = WithRecordedCommit(project, *nearest, assertion.progress);
  // A stand-in may hold the very change that made the workload new.
  if (start.IsOtherCode() && start.distance == 0) {
    if (const auto parent = project.repository->FirstParent(start.commit))
      start = {.commit = *parent, .distance = 1};
  }
  ObtainCommit(project, start.commit, assertion.progress);
  BaselineEvidence against = StartAgainst(
      assertion, {.commit = start.commit, .distance = start.distance}, Role::kBaseline);
  if (const std::optional<Baseline> recorded =
          against.old_name ? LastRecordOf(assertion, against) : std::nullopt) {
    const std::optional<WorkloadName> old_name = against.old_name;
    against = StartAgainst(assertion, *recorded, Role::kBaseline);
    against.old_name = old_name;
  }
  if (!against.old_name) against.runs.push_back({.side = {.obstacle = Obstacle::kNoWorkload}});
  return against;
}

void CompareNewWorkload(Assertion& assertion) {
  if (std::optional<BaselineEvidence> start = StartOfNewWorkload(assertion))
    CompareFrom(assertion, std::move(*start));
}

}  // namespace peakgate
