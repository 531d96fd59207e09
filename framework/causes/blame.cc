#include "causes/blame.h"

#include <algorithm>

#include "causes/attempt.h"
#include "causes/both_sides.h"
#include "causes/known_causes.h"
#include "causes/side_profile.h"
#include "diagnosis/full_environment.h"
#include "elf/libraries.h"
#include "gate/pairs.h"
#include "gate/regression/old_runs.h"
#include "gate/regression/record_checks.h"

namespace peakgate {
namespace {

// One failure, with its old side ready to run.
struct Failure {
  const Assertion& assertion;
  const BaselineEvidence& against;
  const OldRun& run;
  const Comparison& comparison;
  const Side& old_side;
};

// What the old side was given back, and so can be the cause of a difference between the sides.
bool WasReplayed(const Failure& failure, const Difference& change) {
  using Kind = Difference::Kind;
  const bool libraries = failure.run.side.method == Method::kSnapshot &&
                         KeepsThirdPartyLibraries(failure.assertion.project.suite);
  if (change.kind == Kind::kBlas) return libraries && failure.against.recorded_cores > 0;
  const std::vector<ChangedSetting>& settings = failure.against.settings.of_project;
  const auto is_it = [&](const ChangedSetting& setting) { return setting.name == change.what; };
  return (change.kind == Kind::kLibrary && libraries) ||
         (change.kind == Kind::kVariable && !failure.run.variation.todays_settings &&
          std::any_of(settings.begin(), settings.end(), is_it));
}

// With the variables that the baseline itself sets, where it has no record.
std::vector<Difference> ChangesSinceBaseline(const Assertion& assertion,
                                             const BaselineEvidence& against) {
  if (against.baseline.record) return ChangesSinceRecord(assertion, *against.baseline.record);
  Environment before;
  Environment after;
  for (const ChangedSetting& setting : against.settings.of_project) {
    if (setting.is_variable && setting.before) before.variables[setting.name] = *setting.before;
    if (setting.is_variable && setting.after) after.variables[setting.name] = *setting.after;
  }
  return Differences(before, after);
}

// Runs the old side with today's libraries and variables. Returns the slowdown that is left.
std::optional<CodeSlowdown> SplitOffEnvironment(const Failure& failure, Explanation& explanation,
                                                const CodeSlowdown& whole,
                                                const std::vector<Difference>& replayed,
                                                const Budget& budget) {
  const Assertion& assertion = failure.assertion;
  const double tolerance = failure.comparison.tolerance;
  const Side today = assertion.subject->Today();
  Side old_side = failure.old_side;
  Comparison rest;
  Attempt(explanation, SearchStep::kTodaysEnvironment, [&] {
    old_side.command = CommandFor(*old_side.old_program, assertion.project.suite, today.command,
                                  Libraries::kTodays, AllOf(assertion.Inspect().libraries));
    rest = CompareSides(*assertion.subject, old_side, today, tolerance,
                        Budget(RealClock(), budget.Left() * 0.8),
                        PairOptionsFor(failure.against.baseline.record));
  });

  using Part = cause::ChangedEnvironment::Part;
  const auto blame = [&](Part part, double weight, double ratio = 1) {
    explanation.findings.push_back({.id = FindingId::kEnvironmentChanged,
                                    .likelihood = weight,
                                    .cause = cause::ChangedEnvironment{part, replayed, ratio}});
  };
  const Change change = rest.judgement.change;
  if (change == Change::kWithinTolerance || change == Change::kImproved) {
    blame(Part::kAll, kBlameLikelihood);
    return std::nullopt;
  }
  if (change == Change::kUnknown) {
    blame(Part::kUnknown, likelihood::kPossible);
    return whole;
  }
  explanation.code_alone = rest.judgement.ratio;
  if (rest.judgement.ratio.high < whole.judgement.ratio.low / (1 + tolerance)) {
    const double own = whole.judgement.ratio.estimate / rest.judgement.ratio.estimate;
    blame(Part::kSome, own > rest.judgement.ratio.estimate ? kBlameLikelihood : likelihood::kLikely,
          own);
  }
  return CodeSlowdown{rest.judgement, Seconds(rest.old_side.amount), old_side};
}

// The subject's processes are held to it too.
Budget StartBudgetForBlame(const Assertion& assertion, const Comparison& comparison) {
  const Budget budget = StartBudgetForCauses(assertion.project.settings, 2 * comparison.elapsed);
  assertion.subject->LimitTo([budget] { return budget.Left(); });
  return budget;
}

void ListCommits(const Project& project, const std::string& commit, Explanation& explanation) {
  constexpr std::size_t kMostCommits = 5;
  Attempt(explanation, SearchStep::kCommits, [&] {
    if (!project.repository || !project.repository->HasCommit(commit)) return;
    explanation.since = project.repository->ChangesSince(commit, std::nullopt,
                                                         project.settings.baselines, kMostCommits);
  });
}

void SearchBothSides(const Failure& failure, Explanation& explanation) {
  const Assertion& assertion = failure.assertion;
  const Comparison& comparison = failure.comparison;
  const std::vector<Difference> all = explanation.changes =
      ChangesSinceBaseline(assertion, failure.against);
  const auto was_replayed = [&](const Difference& one) { return WasReplayed(failure, one); };
  std::vector<Difference> replayed;
  std::copy_if(all.begin(), all.end(), std::back_inserter(replayed), was_replayed);
  std::optional<CodeSlowdown> code = SlowdownOf(comparison);
  if (!replayed.empty())
    code = SplitOffEnvironment(failure, explanation, *code, replayed,
                               StartBudgetForBlame(assertion, comparison));
  if (!explanation.findings.empty()) std::erase_if(explanation.changes, was_replayed);

  const Project& project = assertion.project;
  const std::string& commit = failure.against.baseline.commit;
  ListCommits(project, commit, explanation);
  BlameTodaysBuild(assertion, explanation, failure.old_side, comparison, code,
                   {ShortCommit(commit), project.repository->Root(), explanation.since.files},
                   StartBudgetForBlame(assertion, comparison));
  // Such as a variable that a script sets.
  for (const Difference& one : explanation.loaded_changes) {
    if (std::none_of(all.begin(), all.end(),
                     [&](const Difference& other) { return other.what == one.what; }))
      explanation.changes.push_back(one);
  }
}

void BlameOldSide(const Assertion& assertion, const Judgement& judgement,
                  Explanation& explanation) {
  const OldRun& run = *judgement.run;
  const ReadySide old_side(assertion, *run.side.program,
                           RequestFor(assertion, *judgement.against, run));
  const Failure failure{assertion, *judgement.against, run, *run.comparison, old_side.side()};
  const std::string& commit = judgement.against->baseline.commit;
  bool is_known = false;
  Attempt(explanation, SearchStep::kSharedCause, [&] {
    StartBudgetForBlame(assertion, failure.comparison);
    is_known = judgement.reason == Reason::kCompared &&
               AddKnownCause(assertion, explanation, failure.old_side, failure.comparison, commit);
  });
  if (!is_known) SearchBothSides(failure, explanation);
}

}  // namespace

void ExplainSlowdown(const Assertion& assertion, const Judgement& judgement,
                     Explanation& explanation) {
  if (judgement.measured != Verdict::kFail || judgement.run == nullptr || IsFault(judgement) ||
      judgement.reason == Reason::kOptimisedAway)
    return;
  const BaselineEvidence& against = *judgement.against;
  const std::optional<Comparison>& comparison = judgement.run->comparison;
  if (judgement.reason == Reason::kStoredNumbers) {
    Attempt(explanation, SearchStep::kEnvironment,
            [&] { explanation.changes = ChangesSinceBaseline(assertion, against); });
  }
  if (judgement.reason == Reason::kDrift || judgement.reason == Reason::kDependencyChanged)
    explanation.changes = against.drift->changes;
  // The others have named their own causes.
  if (!comparison || !IsWorse(comparison->judgement.change) || comparison->kernels)
    return ListCommits(assertion.project, against.baseline.commit, explanation);

  const Stopwatch stopwatch(RealClock());
  Attempt(explanation, SearchStep::kWhole,
          [&] { BlameOldSide(assertion, judgement, explanation); });
  assertion.subject->LimitTo({});
  explanation.time = stopwatch.Elapsed();
}

void ExplainSlowdown(const Assertion& assertion, const Side& old_side, const Comparison& comparison,
                     Explanation& explanation) {
  if (!comparison.HasRatio() || !IsWorse(comparison.judgement.change)) return;
  BlameTodaysBuild(assertion, explanation, old_side, comparison, SlowdownOf(comparison), {},
                   StartBudgetForCauses(assertion.project.settings, 2 * comparison.elapsed));
  explanation.changes = explanation.loaded_changes;
  if (IsCommandLine(assertion.project.suite)) return;
  const auto environment = [&](const Side& side, const Observation& seen) {
    return FullEnvironment(SuiteOfSide({}, side), AllOf(seen.libraries), side.command.variables,
                           BlasQuestion::kAnyLibrary);
  };
  explanation.changes = Differences(environment(old_side, comparison.old_side),
                                    environment(assertion.subject->Today(), comparison.new_side));
}

}  // namespace peakgate
