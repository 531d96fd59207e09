#include "commands/bisect/commit_replay.h"

#include <unistd.h>

#include <ctime>

#include "core/system/error.h"
#include "core/system/text.h"
#include "gate/pairs.h"
#include "gate/verdict.h"
#include "machine/lock/machine_lock.h"
#include "sides/rebuild/rebuild.h"
#include "subjects/kinds/kinds.h"
#include "subjects/worker_fault.h"

namespace peakgate::bisect {
namespace {

// Today's, but for what each commit's own ENVIRONMENT property says of tuning.
Variables VariablesAt(const Suite& commit, const Suite& today, Variables variables) {
  const Variables then = TuningVariables(DeclaredVariables(commit));
  const Variables now = TuningVariables(DeclaredVariables(today));
  if (then == now) return variables;
  const Variables outside = CurrentVariables();
  for (const auto& [name, value] : now) {
    variables.erase(name);
    if (outside.contains(name)) variables[name] = outside.at(name);
  }
  for (const auto& [name, value] : then) variables[name] = value;
  return variables;
}

// The two sides declare other work.
class OtherWork : public BasicError {
 public:
  using BasicError::BasicError;
};

Command TodaysCommand(const Suite& suite, const GateRun& gate) {
  Command command{suite.arguments, gate.directory, gate.variables};
  command.arguments.insert(command.arguments.begin(), suite.executable);
  return command;
}

}  // namespace

CommitReplay::CommitReplay(const Project& project, const GateRun& gate, const Result& workload,
                           Progress progress)
    : project_(&project),
      gate_(&gate),
      workload_(&workload),
      progress_(std::move(progress)),
      subject_(OpenSubject(project, workload, TodaysCommand(project.suite, gate), gate.time)) {
  tolerance_ = FindFigure(workload, "tolerance")
                   .value_or(metric().tolerance.value_or(project.settings.tolerance));
}

PairOptions CommitReplay::Options() const {
  const std::optional<Baseline> recorded = FindRecorded(*project_, workload_->key);
  return PairOptionsFor(recorded ? recorded->record : std::nullopt);
}

Step CommitReplay::StepOf(const Comparison& comparison, const Side& old_side,
                          const Budget& budget) const {
  Result result{.test = workload_->test, .workload = workload_->workload};
  EndByComparison(result, comparison,
                  {.metric = &metric(), .tolerance = tolerance_, .old_name = old_side.name},
                  budget);
  if (!comparison.same_work) throw OtherWork(result.summary);
  if (!FindFigure(result, "ratio")) return {.why_unknown = result.summary};
  Step step{.ratio = comparison.judgement.ratio};
  if (IsJudged(result.verdict)) {
    step.speed = result.verdict == Verdict::kFail ? Speed::kSlow : Speed::kFast;
  } else if (comparison.judgement.change == Change::kUnknown) {
    step.why_unknown = "inconclusive: too near the tolerance, or too noisy for the budget";
  } else {
    step.why_unknown = result.brief;
  }
  return step;
}

Step CommitReplay::Compare(const std::string& earlier, const std::string& later) {
  return Replay(earlier, later, [&](const Side& old_side, const Side& new_side) {
    const Budget budget(RealClock(), project_->settings.budget);
    return StepOf(CompareSides(*subject_, old_side, new_side, tolerance_, budget, Options()),
                  old_side, budget);
  });
}

Step CommitReplay::Measure(const std::string& earlier, const std::string& later, double precision) {
  return Replay(earlier, later, [&](const Side& old_side, const Side& new_side) {
    const Budget budget(RealClock(), project_->settings.budget);
    const auto pairs = subject_->StartPairs(old_side, new_side, Options());
    Step step = StepOf(RunPairsForRatio(*pairs, metric(), precision, budget, RealClock()), old_side,
                       budget);
    if (step.ratio) step.why_unknown.clear();
    return step;
  });
}

bool CommitReplay::TurnToGraft(const std::string& commit) {
  return commit != kWorkTree && !IsListed(project_->suite) && grafted_.insert(commit).second;
}

Step CommitReplay::Replay(const std::string& earlier, const std::string& later,
                          const Method& method) {
  // The builds too, since they would disturb another test's measuring.
  const std::optional<FileLock> lock = LockMachine();
  while (true) {
    try {
      Replayed earlier_program;
      Replayed later_program;
      const Side old_side = Prepare(earlier, earlier_program);
      return method(old_side, Prepare(later, later_program));
    } catch (const WorkerFault& fault) {
      const bool lacks_it = fault.kind() == WorkerFault::Kind::kLacksWorkload;
      if (!lacks_it || !TurnToGraft(fault.side() == ShortCommit(earlier) ? earlier : later))
        return {.why_unknown = fault.what()};
    } catch (const OtherWork& fault) {
      if (!TurnToGraft(earlier) && !TurnToGraft(later)) return {.why_unknown = fault.what()};
    } catch (const Error& error) {
      return {.why_unknown = error.what()};
    }
  }
}

Side CommitReplay::Prepare(const std::string& commit, Replayed& replayed) {
  const Suite& today = project_->suite;
  Side side = subject_->Today();
  side.name = ShortCommit(commit);
  if (commit == kWorkTree) return side;

  static const std::string kRun = fmt::format("bisect-{}-{}", ::getpid(), ::time(nullptr));
  built_.insert(commit);
  // Each commit is a run of its own, so that a full cache can drop those of earlier steps.
  const auto rebuild = [&] {
    return Rebuild({.repository = project_->repository.get(),
                    .commit = commit,
                    .today = today,
                    .cache = project_->settings.cache,
                    .cache_limit_bytes = project_->settings.cache_limit_bytes,
                    .run_id = fmt::format("{}-{}", kRun, side.name),
                    .progress = progress_,
                    .jobs = project_->fingerprint.usable_cores,
                    .cpu = project_->fingerprint.cpu,
                    .has_todays_test = grafted_.contains(commit)});
  };
  Rebuilt rebuilt = rebuild();
  if (rebuilt.lacks_suite && TurnToGraft(commit)) rebuilt = rebuild();
  if (rebuilt.lacks_suite && IsListed(today)) {
    throw Error("{} lists no suite {} in peakgate.json", side.name, today.name);
  }
  if (rebuilt.lacks_suite) throw Error("{} has no CMake project", side.name);
  if (!rebuilt.program || !rebuilt.suite) throw Error("{}", rebuilt.failure);
  side.command.variables = VariablesAt(*rebuilt.suite, today, gate_->variables);
  replayed.program = std::move(rebuilt.program);
  try {
    return replayed.side
        .emplace(
            *project_, *subject_, *replayed.program,
            ReplayedSide::Request{.name = side.name, .start = side.command, .progress = progress_})
        .side();
  } catch (const NotAllOld& fault) {
    throw Error("{} could not be run: {}", side.name, fault.what());
  }
}

}  // namespace peakgate::bisect
