#include "commands/bisect/commit_replay.h"

#include <unistd.h>

#include <cmath>
#include <ctime>
#include <utility>

#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "gate/decide.h"
#include "gate/pairs.h"
#include "machine/lock/machine_lock.h"
#include "reports/verdicts/result_of.h"
#include "sides/changes/lock_files.h"
#include "sides/changes/test_files.h"
#include "sides/tree/changed_inputs.h"
#include "subjects/kinds/kinds.h"
#include "subjects/worker_fault.h"

namespace peakgate::bisect {

Step StepOf(Assertion& assertion, const Comparison& comparison, const std::string& label) {
  assertion.evidence.baselines = {{.label = label, .runs = {{.comparison = comparison}}}};
  const Judgement judgement = Decide(assertion.evidence, {});
  const Result result = ResultOf(assertion, judgement);
  if (!comparison.HasRatio()) return {.why_unknown = result.summary};
  const double bias = comparison.bias ? comparison.bias->estimate : 1;
  const auto [low, estimate, high] = comparison.judgement.change == Change::kFirstCall
                                         ? comparison.first_call_judgement.ratio
                                         : comparison.judgement.ratio;
  Step step{.ratio = {{low / bias, estimate / bias, high / bias}},
            .pair_ratios = result.pair_ratios};
  // On a busy machine, the waits for a CPU would hide that only some runs are slow.
  if (comparison.schedule == Schedule::kWholeRuns) {
    step.pair_ratios.clear();
    for (const PairSample& pair : comparison.pairs) {
      if (std::isfinite(pair.total)) step.pair_ratios.push_back(std::exp(pair.total));
    }
  }
  if (IsJudged(judgement.measured)) {
    step.speed = judgement.measured == Verdict::kFail ? Speed::kSlow : Speed::kFast;
  } else {
    step.why_unknown = judgement.reason == Reason::kCompared
                           ? "inconclusive: too near the tolerance, or too noisy for the budget"
                           : result.brief;
  }
  return step;
}

CommitReplay::CommitReplay(const Project& project, const GateRun& gate, const Result& workload,
                           std::optional<double> tolerance, Progress progress)
    : assertion_{
          .name = {.test = workload.test, .workload = workload.workload, .key = workload.key},
          .project = project,
          .progress = std::move(progress),
          .assertions_in_run = 1} {
  Command today{project.suite.arguments, gate.directory, gate.variables};
  today.arguments.insert(today.arguments.begin(), project.suite.executable);
  open_subject_ = [this, today, workload, time = gate.time] {
    return KindOf(assertion_.project.suite)
        .open(assertion_.project,
              {{workload.test, workload.key},
               Seconds(workload.figures.seconds().value_or(0)),
               time,
               workload.figures.one_at_a_time.has_value()},
              today);
  };
  try {
    ReopenSubject();
    if (workload.is_fault) subject_->TodaysUse();  // or else the fault was the baseline's
  } catch (const WorkerFault& fault) {
    throw Error(
        "{} does not run in your work tree, where the search starts: it {}. Fix that, or check out "
        "a commit where it runs.{}{}",
        Printable(workload.key), fault.clause(), fault.output().empty() ? "" : "\n",
        fault.output());
  }
  assertion_.evidence.metric = &metric();
  assertion_.evidence.tolerance = tolerance.value_or(
      workload.figures.tolerance.value_or(assertion_.Tolerance(project.settings, std::nullopt)));
}

Step CommitReplay::Compare(const std::string& earlier, const std::string& later) {
  return Replay(earlier, later, std::nullopt);
}

Step CommitReplay::Measure(const std::string& earlier, const std::string& later, double precision) {
  Step step = Replay(earlier, later, precision);
  if (step.ratio) step.why_unknown.clear();
  return step;
}

Step CommitReplay::CompareEdited(const std::string& commit, const TreeEdits& edits,
                                 double tolerance, std::optional<double> precision) {
  ReopenSubject();
  const double usual = std::exchange(assertion_.evidence.tolerance, tolerance);
  Step step = Replay(commit, kWorkTree, precision, edits);
  assertion_.evidence.tolerance = usual;
  if (precision && step.ratio) step.why_unknown.clear();
  return step;
}

void CommitReplay::WithEdited(const std::string& commit, const TreeEdits& edits,
                              const std::function<void(Assertion&, const Side&)>& use) {
  ReopenSubject();
  const std::optional<FileLock> lock = LockMachine();
  Replayed replayed;
  Prepare(commit, edits, replayed);
  use(assertion_, replayed.side->side());
}

void CommitReplay::ShareTestFiles(const std::string& commit) {
  const Project& project = assertion_.project;
  for (const std::string& name : TestFilesSince(project, commit)->changed) {
    const fs::path file = project.repository->Root() / name;
    if (HasEntry(file)) shared_[name] = file;
  }
  try {
    if (!shared_.empty()) WithEdited(commit, {}, [](Assertion&, const Side&) {});
  } catch (const Error&) {
    shared_.clear();
  }
}

bool CommitReplay::ShareMoreOfTodays(const std::string& commit) {
  const Project& project = assertion_.project;
  const fs::path& root = project.repository->Root();
  const auto tests = TestFilesSince(project, commit);
  const auto share = [&](const char* what) {
    fmt::print("It is not slower as a whole, so both versions now get today's {}.\n", what);
    ReopenSubject();
    return true;
  };
  const auto add = [&](const std::string& name) {
    return HasEntry(root / name) && shared_.emplace(name, root / name).second;
  };
  if (!tests->changed.empty() && shared_.empty() && !std::exchange(prefers_todays_test_, true))
    return share("test");
  bool added = false;
  for (const fs::path& file : ChangedInputs(project, commit, {}))
    added |= !IsAtOrBelow(file, project.settings.baselines) && add(file.lexically_relative(root));
  if (added) return share("inputs");
  for (const auto& [name, content] : tests->helpers) added |= tests->has_other_changes && add(name);
  if (added) return share("helpers of the test");
  for (const std::string& name : FilesChangedSince(project, commit)->names())
    added |= (IsBuildFile(name) || IsLockFile(name)) && add(name);
  return added && share("build and lock files");
}

std::set<std::string> CommitReplay::SharedNames(const std::string& commit) const {
  std::set<std::string> names;
  if (prefers_todays_test_ && !with_own_test_.contains(commit))
    names = TestFilesSince(assertion_.project, commit)->changed;
  for (const auto& [name, source] : shared_) names.insert(name);
  return names;
}

// A subject knows a side by its path, which all edits share.
void CommitReplay::ReopenSubject() {
  subject_ = open_subject_();
  assertion_.subject = subject_.get();
}

bool CommitReplay::TurnToTodaysTest(const std::string& commit) {
  return commit != kWorkTree && with_todays_test_.insert(commit).second;
}

bool CommitReplay::TurnBackToOwnTest(const std::string& commit, const Error& why) {
  if (!prefers_todays_test_ || !with_todays_test_.contains(commit) ||
      !with_own_test_.insert(commit).second)
    return false;
  with_todays_test_.erase(commit);
  fmt::print("  {}  is tried with its own test, since with today's {}\n", ShortCommit(commit),
             Printable(why.what()));
  return true;
}

Step CommitReplay::Replay(const std::string& earlier, const std::string& later,
                          std::optional<double> precision, const TreeEdits& edits) {
  // The builds too, since they would disturb another test's measuring.
  const std::optional<FileLock> lock = LockMachine();
  const Terms terms{
      .tolerance = tolerance(),
      .pairs = PairOptionsFor(
          FindRecorded(assertion_.project, assertion_.name.key).value_or(Baseline()).record),
      .precision = precision};
  while (true) {
    const std::string* preparing = &earlier;
    try {
      Replayed before;
      Replayed after;
      Prepare(earlier, edits, before);
      preparing = &later;
      Prepare(later, {}, after);
      const Comparison comparison = peakgate::Compare(assertion_, *before.side, *after.side, terms);
      if (comparison.same_work || !edits.empty() ||
          (!TurnToTodaysTest(earlier) && !TurnToTodaysTest(later)))
        return StepOf(assertion_, comparison, ShortCommit(earlier));
    } catch (const WorkerFault& fault) {
      const std::string& commit = fault.side() == ShortCommit(earlier) ? earlier : later;
      const bool lacks_it = fault.kind() == WorkerFault::Kind::kLacksWorkload;
      if (!edits.empty() ||
          !(TurnBackToOwnTest(commit, fault) || (lacks_it && TurnToTodaysTest(commit))))
        return {.why_unknown = fault.what()};
    } catch (const Error& error) {
      if (!edits.empty() || !TurnBackToOwnTest(*preparing, error))
        return {.why_unknown = error.what()};
    }
  }
}

void CommitReplay::Prepare(const std::string& commit, const TreeEdits& edits, Replayed& replayed) {
  const Project& project = assertion_.project;
  const std::string short_commit = ShortCommit(commit);
  const std::string name =
      edits.empty() ? short_commit : "variant " + ShortCommit(HashOfEdits(edits));
  Side today = subject_->Today();
  today.name = name;
  if (commit == kWorkTree) {
    replayed.side.emplace(today);
    return;
  }
  static const std::string kRun = fmt::format("bisect-{}-{}", ::getpid(), ::time(nullptr));
  built_.insert(commit);
  if (prefers_todays_test_ && !with_own_test_.contains(commit) &&
      !TestFilesSince(project, commit)->changed.empty())
    TurnToTodaysTest(commit);
  TreeEdits all_edits = shared_;
  all_edits.insert(edits.begin(), edits.end());
  const auto rebuild = [&] {
    const OldBuild build{
        .test = with_todays_test_.contains(commit) ? TestVersion::kTodays : TestVersion::kOwn,
        .edits = all_edits};
    return RebuildCommit(project, commit, build, fmt::format("{}-{}", kRun, short_commit),
                         assertion_.progress);
  };
  OldSide& old = replayed.old = rebuild();
  if (old.obstacle == Obstacle::kNoSuite && edits.empty() && TurnToTodaysTest(commit))
    old = rebuild();
  // The next edits replace the log.
  if (old.obstacle == Obstacle::kBuildFailed && !edits.empty() && !old.first_error.empty())
    throw Error("it does not build: {}", old.first_error);
  if (old.obstacle == Obstacle::kBuildFailed) throw Error("{}", old.error);
  if (!old.program) throw Error("at {}, {}", name, DescribeObstacle(old, project.suite));
  today.command.variables =
      WithOldValues(today.command.variables, DefaultsChangedSince(project, commit, *old.rebuilt));
  try {
    replayed.side.emplace(
        assertion_, *old.program,
        ReplayedSide::Request{
            .name = name, .start = today.command, .progress = assertion_.progress});
  } catch (const NotAllOld& fault) {
    throw Error("{} could not be run: {}", name, fault.what());
  }
}

}  // namespace peakgate::bisect
