#include "gate/regression/old_runs.h"

#include <algorithm>

#include "core/system/text.h"
#include "gate/decide.h"
#include "gate/pairs.h"
#include "gate/regression/record_checks.h"
#include "sides/changes/test_files.h"
#include "sides/rebuild/cmake_cache.h"
#include "sides/tree/all_old.h"
#include "sides/tree/changed_inputs.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

bool IsOption(const ChangedSetting& setting) { return !setting.is_variable; }

OldBuild BuildFor(const Assertion& assertion, const BaselineEvidence& against,
                  const Variation& variation) {
  OldBuild build{.test = variation.test};
  if (variation.own_arguments)
    build.why_no_snapshot = "it does not hold the command's earlier arguments";
  if (against.role == BaselineEvidence::Role::kDriftOnly)
    build.why_no_snapshot = "it holds the dependencies that were recorded";
  for (const ChangedSetting& setting : against.settings.of_job) {
    if (IsOption(setting)) build.why_no_snapshot = "it was built with another " + setting.name;
  }
  for (const ChangedSetting& setting : against.settings.of_project) {
    if (!IsOption(setting)) continue;
    build.options[setting.name] = setting.old_value;
    if (!variation.todays_settings) continue;
    const CacheVariables cache =
        ParseCMakeCache(ReadFile(assertion.project.suite.build_dir / "CMakeCache.txt"));
    build.options[setting.name] =
        setting.after ? std::optional(CachedValue(cache, setting.name)) : std::nullopt;
    build.why_no_snapshot = "it was built with another " + setting.name;
  }
  return build;
}

// A default of the commit's own needs no value.
void AddChangedDefaults(const Assertion& assertion, BaselineEvidence& against,
                        const Suite& rebuilt) {
  SettingChanges& settings = against.settings;
  for (ChangedSetting setting :
       DefaultsChangedSince(assertion.project, against.baseline.commit, rebuilt)) {
    const auto is_same = [&](const ChangedSetting& other) { return other.name == setting.name; };
    std::erase_if(settings.of_job, is_same);
    if (IsOption(setting)) setting.old_value.reset();
    if (std::none_of(settings.of_project.begin(), settings.of_project.end(), is_same))
      settings.of_project.push_back(setting);
  }
}

// Throws where it would have today's compiler or static libraries in place of the recorded ones.
OldProgram RebuildLikeSnapshot(const Assertion& assertion, const BaselineEvidence& against,
                               const Variation& variation) {
  for (const Difference& change : ChangesSinceRecord(assertion, against.baseline.record.value())) {
    if (change.kind == Difference::Kind::kCompiler || change.kind == Difference::Kind::kDependency)
      throw Error("a rebuild of the baseline would not be its snapshot's code");
  }
  OldBuild build = BuildFor(assertion, against, variation);
  build.why_no_snapshot = "it holds no objects";
  const OldSide side =
      ChooseOldSide(assertion.project, against.baseline, assertion.progress, build);
  if (side.program) return *side.program;
  throw Error("the baseline could not be rebuilt{}{}", side.error.empty() ? "" : ", since ",
              side.error);
}

// An accepted gain may be that of the test, an input or a setting, which a further side shares.
double AllowanceOf(const Assertion& assertion, const BaselineEvidence& against) {
  const bool is_accepted = against.role == BaselineEvidence::Role::kBeforeStandIn ||
                           against.role == BaselineEvidence::Role::kBaseOfAccepted;
  if (!is_accepted || !HasAnyRatio(against)) return against.allowance;
  return std::max(against.allowance, 1 + assertion.evidence.tolerance);
}

void CompareWith(Assertion& assertion, BaselineEvidence& against, OldRun& run,
                 std::optional<double> watched_ratio) {
  if (run.variation.own_arguments) {
    run.side.program->suite.arguments = run.side.rebuilt->arguments;
    run.side.program->had_other_arguments = false;
  }
  ReadySide old_side(assertion, *run.side.program, RequestFor(assertion, against, run));
  ReadySide today(assertion.subject->Today());
  Terms terms{.tolerance = (1 + assertion.evidence.tolerance) * AllowanceOf(assertion, against) - 1,
              .pairs = PairOptionsFor(against.baseline.record),
              .watched_ratio = watched_ratio};
  terms.rebuild = [&] { return RebuildLikeSnapshot(assertion, against, run.variation); };
  // A shared start may have read the other inputs.
  terms.pairs.may_share_starts = !run.variation.todays_inputs;
  run.comparison = Compare(assertion, old_side, today, terms);
  if (!old_side.side().files) return;
  run.use = *old_side.side().files;
  if (IsWorse(run.comparison->judgement.change))
    run.old_files = OldFilesThatDiffer(*run.side.program, run.use);
  if (against.runs.empty() && run.HasRatio())
    against.drift = MeasureDrift(assertion, against, run, old_side.side());
}

OldRun RunOldSide(Assertion& assertion, BaselineEvidence& against, const Variation& variation,
                  std::optional<double> watched_ratio) {
  OldBuild build = BuildFor(assertion, against, variation);
  while (true) {
    OldRun run{variation,
               ChooseOldSide(assertion.project, against.baseline, assertion.progress, build)};
    OldSide& side = run.side;
    if (!side.program) return run;
    if (against.runs.empty() && side.rebuilt) AddChangedDefaults(assertion, against, *side.rebuilt);
    side.error = assertion.WhyNoProcesses();
    side.obstacle = side.error.empty() ? Obstacle::kNone : Obstacle::kNoProcesses;
    try {
      if (side.error.empty()) CompareWith(assertion, against, run, watched_ratio);
      return run;
    } catch (const NotAllOld& fault) {
      if (side.method != Method::kSnapshot) throw;
      build.why_no_snapshot = fault.what();
    } catch (const WorkerFault& fault) {
      if (fault.kind() != WorkerFault::Kind::kLacksWorkload) throw;
      side.obstacle = Obstacle::kNoWorkload;
      side.error = fault.what();
      return run;
    }
  }
}

// That the old code cannot run what was written for today's is no fault. Returns whether it could.
bool TryOldSide(Assertion& assertion, BaselineEvidence& against, const Variation& variation,
                std::optional<double> watched_ratio) {
  OldRun run{variation, {.obstacle = Obstacle::kFailed}};
  try {
    run = RunOldSide(assertion, against, variation, watched_ratio);
  } catch (const WorkerFault& fault) {
    if (fault.side() != "old") throw;
    run.side.error = fault.what();
  } catch (const Collision& collision) {
    // The test is started again, for a comparison before its set-up.
    if (!HasAnyRatio(against) && !assertion.evidence.metric->exact) throw;
    run.side.error = collision.what();
  } catch (const NotAllOld& fault) {
    run.side.error = fault.what();
  }
  against.runs.push_back(std::move(run));
  return against.runs.back().HasRatio();
}

// Those of its arguments, variables and definitions that could set the size of its work.
std::set<std::string> SettingsOfTest(const Suite& suite, const std::string& flags) {
  std::set<std::string> words;
  if (!IsCommandLine(suite)) words.insert(WithFolderNames(Join(suite.arguments, " "), suite));
  for (const auto& variable : DeclaredVariables(suite)) {
    if (TuningVariables({variable}).empty() && !variable.first.starts_with("PEAKGATE_")) {
      words.insert(variable.first + "=" + WithFolderNames(variable.second, suite));
    }
  }
  for (const std::string& word : Split(flags, ' ')) {
    if (word.starts_with("-D")) words.insert(word);
  }
  return words;
}

bool TestSettingsDiffer(const Project& project, const BaselineEvidence& against) {
  const auto changed = FilesChangedSince(project, against.baseline.commit);
  const OldSide& side = against.runs.front().side;
  if (!changed || !changed->HasBuildFile() || !side.program) return false;
  const auto flags_of = [](const Suite& suite) { return DescribeEnvironment(suite, {}, {}).flags; };
  // A snapshot is used only with the arguments and variables that it was recorded with.
  return SettingsOfTest(project.suite, flags_of(project.suite)) !=
         (side.rebuilt ? SettingsOfTest(*side.rebuilt, flags_of(*side.rebuilt))
                       : SettingsOfTest(project.suite, against.baseline.record->environment.flags));
}

void FindDifferences(Assertion& assertion, BaselineEvidence& against) {
  const Project& project = assertion.project;
  const Baseline& baseline = against.baseline;
  const OldRun& first = against.runs.front();
  against.lacks_commit = !project.repository->HasCommit(baseline.commit) ||
                         (baseline.IsOtherCode() && !baseline.NeedsStandIn());
  if (!IsEverRun(project.suite)) return;
  against.test_files = TestFilesSince(project, baseline.commit)->changed;
  against.test_settings_differ = TestSettingsDiffer(project, against);
  const FileUse& today = assertion.subject->TodaysUse();
  against.inputs = ChangedInputs(project, baseline.commit, today);
  if (first.comparison)
    against.inputs.merge(ChangedInputs(project, *first.side.program, first.use, today));
}

bool HasSlowerRun(const BaselineEvidence& against) {
  return std::any_of(against.runs.begin(), against.runs.end(), [](const OldRun& run) {
    return run.HasRatio() && IsWorse(run.comparison->judgement.change);
  });
}

// Faster packages must not make up for slower code.
void RunWithTodaysPackages(Assertion& assertion, BaselineEvidence& against,
                           std::optional<double> watched_ratio) {
  const auto likest = LikestRun(against);
  if (likest == against.runs.rend() || HasSlowerRun(against)) return;
  against.environments = EnvironmentsThatDiffer(likest->side.program->today.root, likest->use,
                                                assertion.subject->TodaysUse());
  Variation variation = likest->variation;
  variation.todays_packages = true;
  if (against.environments.empty()) return;
  // Its packages may not be the recorded ones either, so its time says nothing of the machine.
  against.drift.reset();
  TryOldSide(assertion, against, variation, watched_ratio);
}

void RunWithTodaysTest(Assertion& assertion, BaselineEvidence& against,
                       std::optional<double> watched_ratio) {
  const bool has_inputs = !against.inputs.empty();
  const auto tries = [&](Variation variation) {
    return TryOldSide(assertion, against, variation, watched_ratio);
  };
  const std::optional<OldProgram> program = against.runs.front().side.program;
  const bool rejects_arguments =
      program && program->had_other_arguments && !against.runs.front().comparison;
  const bool test_differs = TestDiffers(against);
  const Variation own_test{.todays_inputs = true};
  const Variation todays_test{.test = TestVersion::kTodays, .todays_inputs = has_inputs};

  if (!test_differs && has_inputs && program) tries(own_test);
  if (rejects_arguments && !HasAnyRatio(against)) tries({.own_arguments = true});
  if ((test_differs || !HasAnyRatio(against)) && !tries(todays_test) && test_differs &&
      has_inputs && program)
    tries(own_test);

  // With nothing else changed, the helpers would make the old side today's.
  const auto tests = TestFilesSince(assertion.project, against.baseline.commit);
  if (!tests->helpers.empty() && !(tests->helpers_may_be_code && HasSlowerRun(against)) &&
      (tests->has_other_changes || (!tests->helpers_hold_code && !HasAnyRatio(against)))) {
    tries({.test = TestVersion::kTodaysWithHelpers, .todays_inputs = has_inputs});
  }
}

}  // namespace

ReplayedSide::Request RequestFor(const Assertion& assertion, const BaselineEvidence& against,
                                 const OldRun& run) {
  ReplayedSide::Request request{.start = assertion.subject->Today().command,
                                .progress = assertion.progress};
  if (!run.variation.todays_settings)
    request.start.variables = WithOldValues(request.start.variables, against.settings.of_project);
  if (run.variation.test == TestVersion::kOwn) request.workload = against.old_name;
  if (run.variation.todays_inputs) request.todays_inputs = against.inputs;
  if (run.variation.todays_packages) request.todays_packages = against.environments;
  return request;
}

void RunAsItWas(Assertion& assertion, BaselineEvidence& against,
                std::optional<double> watched_ratio) {
  const Project& project = assertion.project;
  const Baseline& baseline = against.baseline;
  if (IsRecordedHere(project, baseline)) against.recorded_cores = baseline.record->figures.cores;
  if (const std::optional<RecordedBaseline> record = NearestRecord(assertion, against);
      record && project.settings.replay) {
    ObtainCommit(project, baseline.commit, assertion.progress);
    against.settings = SettingsChangedSince(project, baseline, *record,
                                            assertion.subject->Today().command.variables);
  }
  try {
    OldRun run = RunOldSide(assertion, against, {}, watched_ratio);
    against.runs.push_back(std::move(run));
  } catch (const NotAllOld& fault) {
    throw Error("The baseline {} could not be run: {}.", ShortCommit(baseline.commit),
                fault.what());
  }
}

void RunWithTodays(Assertion& assertion, BaselineEvidence& against,
                   std::optional<double> watched_ratio) {
  const Obstacle obstacle = against.runs.front().side.obstacle;
  const std::optional<Comparison> first = against.runs.front().comparison;
  // A recorded commit has been built, so its test is not what is broken.
  const bool may_be_its_test =
      obstacle == Obstacle::kBuildFailed && !against.baseline.record &&
      !TestFilesSince(assertion.project, against.baseline.commit)->changed.empty();
  const bool goes_on =
      first ? first->HasRatio() || DecideComparison(*first).reason == Reason::kOtherWork
            : IsAbsent(obstacle) || may_be_its_test;
  if (!goes_on || !assertion.evidence.today->Ran() || !assertion.project.settings.replay ||
      !assertion.WhyNoProcesses().empty())
    return;

  FindDifferences(assertion, against);
  if (IsEverRun(assertion.project.suite)) {
    RunWithTodaysTest(assertion, against, watched_ratio);
    RunWithTodaysPackages(assertion, against, watched_ratio);
  }
  const auto likest = LikestRun(against);
  const std::vector<ChangedSetting>& settings = against.settings.of_project;
  if (settings.empty() || likest == against.runs.rend()) return;
  // The search for a failure's cause tries today's variables anyway.
  if (IsWorse(likest->comparison->judgement.change) &&
      std::none_of(settings.begin(), settings.end(), IsOption))
    return;
  Variation variation = likest->variation;
  variation.todays_settings = true;
  TryOldSide(assertion, against, variation, watched_ratio);
}

}  // namespace peakgate
