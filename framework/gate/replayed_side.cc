#include "gate/replayed_side.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <limits>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/tracer/open_watch.h"
#include "sides/rebuild/setup.h"
#include "sides/rebuild/todays_setup.h"
#include "sides/tree/all_old.h"
#include "sides/tree/changed_inputs.h"
#include "subjects/suite_command.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Whether fixtures have met something outside their tree that today's may own.
bool MeetsTodaysFixtures(const OldProgram& program, const FileUse& set_up) {
  return set_up.found_address_taken ||
         std::any_of(set_up.shared.begin(), set_up.shared.end(),
                     [&](const fs::path& path) { return !IsAtOrBelow(path, program.entry); });
}

bool ReachesOutside(const OldProgram& program, const FileUse& set_up) {
  return MeetsTodaysFixtures(program, set_up) || !set_up.servers.empty();
}

// Empty where the fixtures are made of the same files as today's.
fs::path ChangedFileOfFixtures(const OldProgram& program, const FileUse& use) {
  for (const fs::path& file : OldFilesThatDiffer(program, use)) {
    if (!MatchesFilter(file.filename().native(),
                       "CTest*.cmake:*.tcl:*_include*.cmake:*_tests*.cmake"))
      return file;
  }
  return {};
}

}  // namespace

ReplayedSide::RunningFixtures::~RunningFixtures() {
  try {
    if (cleans_up) fixtures.CleanUp(nullptr);
  } catch (const std::exception&) {
    // Their processes end anyway, and the tree is restored.
  }
}

ReplayedSide::ReplayedSide(const Project& project, Subject& subject, const OldProgram& program,
                           Request request)
    : project_(&project),
      subject_(&subject),
      program_(&program),
      today_has_workload_(request.today_has_workload),
      todays_inputs_(std::move(request.todays_inputs)),
      todays_use_(today_has_workload_ ? subject.TodaysUse() : FileUse{.is_known = CanTrace()}),
      is_traced_(todays_use_.is_known),
      todays_files_(project, todays_use_),
      lease_(program, std::move(request.progress)),
      todays_environments_(std::move(request.todays_packages)),
      side_{std::move(request.name), CommandFor(program, project.suite, request.start), &program},
      loans_(program, todays_files_, side_.command.directory, /*may_link=*/is_traced_) {
  side_.workload = std::move(request.workload);
  if (!is_traced_ && program.snapshot)
    throw NotAllOld("the program cannot be traced, without which it is not safe to run");
  RequireNoStaleInstall(program, todays_files_, todays_use_);
  if (today_has_workload_) RequireSetUpSinceChange(program, todays_files_, todays_use_);
  Variables& variables = side_.command.variables;
  if (!todays_environments_.empty() || SetupUseOf(program.entry).made.empty())
    PreferOwnSources(program, todays_files_, todays_use_, variables);
  // A subject tells its sides apart by their commands.
  if (!todays_inputs_.empty() || !todays_environments_.empty()) {
    variables["PEAKGATE_INTERNAL_OF_TODAY"] =
        fmt::format("{} {}", todays_inputs_.size(), todays_environments_.size());
  }
  // Nothing would tell that it lacks a plug-in.
  has_built_everything_ = !is_traced_;
  StartOver();
  RepeatTrial();
}

void ReplayedSide::StartOver() {
  // What today's build wrote among the sources, the old one may write too.
  if (!program_->snapshot && loans_.MayHoldBuiltFiles()) has_built_everything_ = true;
  todays_packages_.reset();
  if (has_built_everything_ || side_.files) lease_.Restore(has_built_everything_);
  todays_packages_.emplace(*program_, todays_environments_);
  loans_.Lend();
  PlaceTodaysInputs(*program_, todays_inputs_);
  const Variables& variables = side_.command.variables;
  for (const fs::path& folder :
       {side_.command.directory,
        fs::path(variables.contains("TMPDIR") ? variables.at("TMPDIR") : "")}) {
    if (IsAtOrBelow(folder, program_->tree.base)) fs::create_directories(folder);
  }
}

Guard ReplayedSide::MakeGuard() const {
  Guard guard = GuardFor(*program_, project_->repository.get());
  for (const fs::path& target : loans_.Targets()) guard.kept.push_back(target);
  return guard;
}

ReplayedSide::TrialRun ReplayedSide::RunTraced(Trial::Length length) {
  const Guard guard = MakeGuard();
  TrialRun run;
  std::optional<Tracer> of_fixtures;
  std::optional<Fixtures> fixtures;
  if (NeedsFixtures(program_->suite)) {
    run.failed_set_up =
        fixtures.emplace(*program_, side_.command.variables).SetUp(&of_fixtures.emplace(guard));
  }
  {
    Tracer tracer(guard);
    try {
      run.calls = subject_->RunTrial(side_, {&tracer, length});
    } catch (const Error&) {
      run.fault = std::current_exception();
    }
    run.use = tracer.Finish();
  }
  if (!fixtures) return run;
  // Only now, since a server may start in the background.
  run.set_up = of_fixtures->Read();
  if (run.set_up.refused.empty() && !ReachesOutside(*program_, run.set_up))
    fixtures->CleanUp(&*of_fixtures);
  run.fixtures = of_fixtures->Finish();
  return run;
}

ReplayedSide::TrialRun ReplayedSide::RunUntraced() {
  TrialRun run;
  std::vector<fs::path> changed = todays_files_.ChangedSince(program_->commit);
  changed.insert(changed.end(), project_->suite.libraries.begin(), project_->suite.libraries.end());
  const OpenWatch watch(changed);
  std::optional<RunningFixtures> running;
  if (NeedsFixtures(program_->suite))
    run.failed_set_up = running.emplace(*program_, side_.command.variables).fixtures.SetUp(nullptr);
  try {
    subject_->RunTrial(side_, {nullptr, Trial::Length::kWarmUp});
  } catch (const Error&) {
    run.fault = std::current_exception();
  }
  if (const fs::path file = watch.FirstOpened(); !file.empty()) {
    throw NotAllOld("it uses today's {}, which is not the baseline's", Printable(file.native()));
  }
  return run;
}

// Each row's trial takes the same course, so the same attempt has the same loans.
ReplayedSide::TrialRun ReplayedSide::RunOnceForAllRows(Trial::Length length, int attempt) {
  const auto run = [&] { return is_traced_ ? RunTraced(length) : RunUntraced(); };
  const std::string shared = subject_->KeyOfSharedRuns();
  if (shared.empty()) return run();
  return Remember(*project_,
                  fmt::format("trial {} of {} {} {}", attempt, shared, side_.name,
                              DescribeStart(side_.command)),
                  run);
}

bool ReplayedSide::Provide(const TrialRun& run) {
  if (!is_traced_) return loans_.ExtendBlindly();
  for (const FileUse* use : {&run.fixtures, &run.use}) {
    if (use->refused.empty()) continue;
    if (loans_.StopLinking(use->refused)) return true;
    throw NotAllOld("it was stopped before it changed {}", Printable(use->refused.native()));
  }
  for (const FileUse* use : {&run.fixtures, &run.use}) {
    const fs::path unbuilt = has_built_everything_ ? fs::path() : loans_.UnbuiltFileIn(*use);
    if (unbuilt.empty()) continue;
    if (program_->snapshot) throw NotAllOld("it has no copy of {}", Printable(unbuilt.native()));
    return has_built_everything_ = true;
  }
  return loans_.Extend(run.fixtures, run.failed_set_up.has_value()) ||
         loans_.Extend(run.use, run.fault != nullptr);
}

void ReplayedSide::RepeatTrial() {
  constexpr int kMostRuns = 40;
  fixtures_.reset();
  if (today_has_workload_) todays_use_ = subject_->TodaysUse();
  side_.most_calls.reset();
  bool reaches_today = program_->snapshot && program_->snapshot->names_folders;
  TrialRun run;
  for (int count = 1;; ++count) {
    const auto length = reaches_today ? Trial::Length::kLong : Trial::Length::kUsual;
    run = RunOnceForAllRows(length, count);
    side_.files = std::make_shared<FileUse>(run.use);
    if (program_->snapshot && !run.use.is_known)
      throw NotAllOld("it hides from the tracer, without which it is not safe to run");
    const Guard guard = MakeGuard();
    RequireAllOld(*program_, todays_files_, guard, run.fixtures);
    reaches_today |= RequireAllOld(*program_, todays_files_, guard, run.use) && program_->snapshot;
    const bool is_too_short = reaches_today && length != Trial::Length::kLong && !run.fault &&
                              run.calls != std::numeric_limits<std::uint64_t>::max();
    if (!Provide(run) && !is_too_short) break;
    if (count == kMostRuns)
      throw NotAllOld(
          "it still lacks untracked files after {} runs; name their folder in RUNTIME_FILES",
          count);
    StartOver();
  }
  RequireNoCopyOfTodays(*program_, todays_files_, run.use);
  if (NeedsFixtures(program_->suite)) StartFixtures(run);
  if (run.fault) std::rethrow_exception(run.fault);
  if (reaches_today) side_.most_calls = run.calls;
  lease_.set_is_unchanged(is_traced_ && loans_.empty() && todays_inputs_.empty() && !fixtures_ &&
                          !run.use.LeavesSomething());
}

// Afresh, since a tracer would slow a server.
void ReplayedSide::StartFixtures(const TrialRun& run) {
  const fs::path changed = ChangedFileOfFixtures(*program_, run.set_up);
  const bool is_shared = ReachesOutside(*program_, run.set_up);
  if (!changed.empty() && MeetsTodaysFixtures(*program_, run.set_up)) {
    const auto is_outside = [&](const fs::path& path) {
      return !IsAtOrBelow(path, program_->entry);
    };
    const auto shared =
        std::find_if(run.set_up.shared.begin(), run.set_up.shared.end(), is_outside);
    throw NotAllOld(
        "its fixtures and today's both use {}, and {} has changed; give them a path in the build "
        "folder, or a free port",
        shared == run.set_up.shared.end() ? "one address" : Printable(*shared),
        Printable(changed.native()));
  }
  const auto require = [&](const std::optional<std::string>& failure) {
    // Today's have made what these would.
    if (failure && !(is_shared && changed.empty()))
      throw WorkerFault(WorkerFault::Kind::kSetUpFailed, side_.name,
                        "could not set up its fixtures", *failure);
  };
  require(run.failed_set_up);
  if (run.fault) return;
  RunningFixtures& running = fixtures_.emplace(*program_, side_.command.variables);
  running.cleans_up = !is_shared;  // what is shared is left to today's clean-up
  require(running.fixtures.SetUp(nullptr));
  for (const pid_t server : todays_use_.servers) {
    if (server > 0 && ::kill(server, 0) != 0 && errno == ESRCH)
      throw NotAllOld("its fixtures have ended today's server");
  }
}

}  // namespace peakgate
