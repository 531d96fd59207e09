#include "subjects/gtest/worker_subject.h"
#include "observe/preload/settings.h"
#include "observe/profiler/stepper.h"

#include <fmt/format.h>
#include <algorithm>
#include <random>
#include <utility>
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "machine/gpu/load_watch.h"
#include "protocol/requests.h"
#include "subjects/gtest/spinning.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// A long set-up makes large data, whose place in memory depends on who else is asking for some.
constexpr Seconds kLongestLightSetUp{0.05};

// Lets the watch know when a worker loads the GPUs, and reads their clocks after each order.
class WatchedWorker final : public Worker {
 public:
  WatchedWorker(std::unique_ptr<Worker> worker, std::vector<Device*> devices)
      : worker_(std::move(worker)), devices_(std::move(devices)) {}

  const Ready& ready() const override { return worker_->ready(); }
  std::vector<double> Run(const Order& order) override {
    const RunningMark mark(devices_, static_cast<std::uint64_t>(order.repeats));
    std::vector<double> samples = worker_->Run(order);
    throttled_ = std::any_of(devices_.begin(), devices_.end(), [](const Device* device) {
      return IsThrottled(device->ReadClocks());
    });
    return samples;
  }
  Turn turn(std::size_t repeat) const override {
    Turn turn = worker_->turn(repeat);
    turn.throttled = throttled_;
    return turn;
  }
  std::uint64_t calls() const override { return worker_->calls(); }
  double OwnBytes() const override { return worker_->OwnBytes(); }
  std::string Trace(Seconds duration) override { return worker_->Trace(duration); }
  std::string WhyAlone() const override { return worker_->WhyAlone(); }

 private:
  std::unique_ptr<Worker> worker_;
  std::vector<Device*> devices_;
  bool throttled_ = false;
};

bool IsGoogleTestFlag(const std::string& word) {
  return MatchesFilter(word, "??gtest?*:?gtest?*") && word.starts_with('-');
}

Trace TakeTrace(Worker& worker, Seconds duration, Seconds measured) {
  constexpr Seconds kLongestRetry{1};
  const Seconds alone = worker.ready().profile.time;
  const Seconds call = measured > Seconds(0) ? std::min(measured, alone) : alone;
  Trace trace;
  const auto take = [&](Seconds length) {
    trace = DecodeTrace(worker.Trace(length));
    return DiscountSpinning(trace, call.count());
  };
  const double kept = take(duration);
  if (kept < 0.5 && duration < kLongestRetry) take(std::min(duration / kept, kLongestRetry));
  // A signal may have broken a call that a thread was just entering.
  if (trace.seconds < call.count() / 3)
    throw Error("the workload ran differently under the profiler");
  if (trace.stacks.empty()) throw Error("the profiler took no samples");
  return trace;
}

// Adds a trace of another process of the same program.
void Merge(const Trace& more, Trace& trace) {
  if (trace.files.empty()) trace.files = more.files;
  if (more.files != trace.files || more.samples == 0) return;
  const double weight = static_cast<double>(more.samples) / (trace.samples + more.samples);
  for (TracedStack& stack : trace.stacks) stack.share *= 1 - weight;
  for (TracedStack stack : more.stacks) {
    stack.share *= weight;
    trace.stacks.push_back(std::move(stack));
  }
  trace.samples += more.samples;
  trace.seconds = more.seconds;
}

// Returns them, with the one that the warm-up has made at the least.
std::uint64_t MakeTrialCalls(Worker& worker, Trial::Length length) {
  constexpr std::uint64_t kUsualCalls = 100;
  constexpr std::uint64_t kMostCallsAtOnce = 1 << 20;
  constexpr Seconds kLongest{1};
  const Seconds shortest(length == Trial::Length::kLong ? 0.6 : 0.005);
  const Seconds cost = worker.ready().profile.cost;
  const Stopwatch stopwatch(RealClock());
  std::uint64_t calls = 1;
  while (length != Trial::Length::kWarmUp && stopwatch.Elapsed() + cost < kLongest &&
         (calls < kUsualCalls || stopwatch.Elapsed() < shortest)) {
    const Seconds left =
        calls < kUsualCalls ? std::min(kLongest - stopwatch.Elapsed(), cost * (kUsualCalls - calls))
                            : shortest - stopwatch.Elapsed();
    const std::uint64_t more =
        std::min(CallsFor(std::min(left, Seconds(0.1)), cost), kMostCallsAtOnce);
    worker.Run({.slice = {.calls = more}});
    calls += more;
  }
  return calls;
}

std::string WhyApart(const Side& a, const Side& b) {
  if (!a.files || !b.files) return "";
  if (!a.files->is_known || !b.files->is_known)
    return "without ptrace it is not known what both would use";
  const std::string collision = CollisionOf(*a.files, *b.files);
  return collision.empty() ? "" : "both would use " + Printable(collision);
}

bool LeavesNothing(const Side& side) { return side.files && !side.files->HasEffects(); }

Command CommandWithFilter(const WorkerPlan& plan, const Side& of, const std::string& filter) {
  const Command& side = of.command;
  // The side's EXTRA_ARGS take the place of today's, where the test process was given those.
  const std::vector<std::string>& today = plan.today.arguments;
  std::vector<std::string> words = plan.given_arguments;
  const auto found = std::search(words.begin(), words.end(), today.begin() + 1, today.end());
  if (found != words.end() || today.size() == 1) {
    words.insert(words.erase(found, found + std::ssize(today) - 1), side.arguments.begin() + 1,
                 side.arguments.end());
  }
  // Repeats, shards and reports are the test process's business, not a worker's.
  std::erase_if(words, IsGoogleTestFlag);
  if (of.old_program != nullptr) {
    for (std::string& word : words) word = MoveIntoTree(*of.old_program, word);
  }
  words.insert(words.begin(), side.arguments.front());
  words.push_back(filter);
  words.emplace_back("--gtest_also_run_disabled_tests");
  words.push_back(fmt::format("--gtest_random_seed={}", plan.random_seed));
  Command command{words, side.directory.empty() ? plan.today.directory : side.directory,
                  side.variables};
  std::erase_if(command.variables, [](const auto& entry) {
    // Those of an experiment are meant for the worker.
    return entry.first != kForcedVariable && entry.first != kFlushVariable &&
           MatchesFilter(entry.first,
                         "GTEST_*:TESTBRIDGE_*:XML_OUTPUT_FILE:TEST_PREMATURE_EXIT_FILE:"
                         "TEST_SHARD_*:TEST_TOTAL_SHARDS:PEAKGATE_INTERNAL_*");
  });
  command.variables[kOwnToolVariable] = ThisExecutable();
  return command;
}

}  // namespace

Command WorkerCommand(const WorkerPlan& plan, const Side& side,
                      const std::vector<std::string>& earlier_tests) {
  std::string filter = GoogleTestFilterFlag(side.workload ? side.workload->test : plan.test);
  for (const std::string& test : earlier_tests) filter += ":" + GoogleTestPattern(test);
  return CommandWithFilter(plan, side, filter);
}

WorkerSubject::WorkerSubject(const Project& project, WorkerPlan plan, DeclaredWork work,
                             Profile profile, Schedule schedule, const MetricDescriptor& metric)
    : Subject(metric, plan.today),
      project_(&project),
      plan_(std::move(plan)),
      work_(std::move(work)),
      profile_(profile),
      schedule_(schedule) {
  Command command = plan_.today;
  command.arguments = plan_.given_arguments;
  std::erase_if(command.arguments, IsGoogleTestFlag);
  command.arguments.insert(command.arguments.begin(), plan_.today.arguments.front());
  set_as_started(std::move(command));
}

std::uint64_t WorkerSubject::RunTrial(const Side& side, const Trial& trial) {
  next_servers_.clear();
  launched_.clear();
  Assignment assignment = AssignmentOfWorkers();
  assignment.brief_warm_up = true;
  trial_ = trial;
  std::unique_ptr<Worker> worker;
  try {
    worker = Start(side, assignment);
  } catch (...) {
    trial_.reset();
    throw;
  }
  trial_.reset();
  return MakeTrialCalls(*worker, trial.length);
}

Observation WorkerSubject::Observe(const Budget& /*budget*/) {
  return ObservationOf({work_, profile()});
}

Observation WorkerSubject::MeasureLike(const StoredFigures& /*stored*/, double /*good_enough*/,
                                       const Budget& budget) {
  SoloRuns runs = WorkerSubject::MeasureAlone(Today(), budget);
  runs.best.amount = runs.figures.amount;
  return runs.best;
}

std::unique_ptr<PairSource> WorkerSubject::StartPairs(const Side& old_side, const Side& new_side,
                                                      const PairOptions& options) {
  WorkerPairing pairing{
      .assignment = AssignmentOfWorkers(),
      .schedule = options.one_at_a_time ? Schedule::kOneAtATime : ScheduleOfPairs(),
      .expected_pair_time = 4 * profile().cost,
      .seed = std::random_device{}(),
      .may_pin = options.may_pin,
      .tolerance = options.tolerance};
  std::pair sides(old_side, new_side);
  fair_start_.MakeAlike(sides.first, sides.second);
  pairing.start_old = WorkersOf(sides.first);
  pairing.start_new = WorkersOf(sides.second);
  why_apart_ = WhyApart(old_side, new_side);
  pairing.new_may_run_twice = LeavesNothing(new_side);
  pairing.has_spare_cpu = HostMachine().usable_cores > 1 && plan_.set_up_time < kLongestLightSetUp;
  pairing.announce = [this, sides, options](NextPair pair) {
    pair.may_be_copies &= options.may_share_starts;
    PreparePair(sides.first, sides.second, pair);
  };
  return MakeWorkerPairs(std::move(pairing), RealClock());
}

SoloRuns WorkerSubject::MeasureAlone(const Side& side, const Budget& budget) {
  const StartWorker start = WorkersOf(side);
  if (!IsToday(side)) return MeasureWorkersAlone(start, AssignmentOfWorkers(), budget, RealClock());
  std::size_t slot = 0;
  const auto start_shared = [&](const Assignment& assignment) {
    ShareStarts({side}, slot++);
    return start(assignment);
  };
  SoloRuns runs = MeasureWorkersAlone(start_shared, AssignmentOfWorkers(), budget, RealClock());
  runs.figures.cores = profile().use.cores;
  return runs;
}

TracedRun WorkerSubject::TraceSide(const Side& side, Seconds duration, Seconds call) {
  Assignment assignment = AssignmentOfWorkers();
  assignment.count_cores = true;
  const std::unique_ptr<Worker> worker = WorkersOf(side)(assignment);
  if (side.most_calls)
    duration = std::min(duration,
                        worker->ready().profile.cost * static_cast<double>(*side.most_calls) / 3);
  return {ObservationOf(worker->ready()), TakeTrace(*worker, duration, call)};
}

void WorkerSubject::Step(Stepper& stepper) {
  WorkersOf(Today())(AssignmentOfWorkers())->CallDuring([&](pid_t process) {
    while (stepper.WantsMore()) stepper.Sample(process);
  });
}

TracedRun WorkerSubject::TraceFirstCall(const Side& side, Seconds duration) {
  const Stopwatch stopwatch(RealClock());
  const CountOrder order{.metric = Metric::kFirstCallTime, .traces = true};
  const Counted counted = Count(side, order);
  TracedRun run{counted.seen, counted.trace};
  if (!run.trace) return run;
  run.seen.amount = run.trace->seconds;
  // A process has only one first call.
  while (stopwatch.Elapsed() < 4 * duration && run.trace->samples < duration / Seconds(300e-6)) {
    Merge(Count(side, order).trace.value_or(Trace()), *run.trace);
  }
  return run;
}

Assignment WorkerSubject::AssignmentOfWorkers() const {
  return {.key = plan_.key, .long_calls = profile().cost > Seconds(0.01)};
}

// A test may check what an earlier assertion's workload computed, or build on an earlier test.
bool WorkerSubject::RunMoreOfTheTest() {
  if (!calls_the_rest_) return calls_the_rest_ = true;
  return !plan_.earlier_tests.empty() && !std::exchange(runs_earlier_tests_, true);
}

void WorkerSubject::RewriteSharedFiles() {
  if (!Today().files->shared.empty()) Start(Today(), AssignmentOfWorkers());
}

void WorkerSubject::ShareStarts(const std::vector<Side>& sides, std::size_t slot) {
  next_servers_.clear();
  if (!may_overlap_starts_ || plan_.fork_servers == nullptr || runs_earlier_tests_) return;
  for (const Side& side : sides) {
    if (!LeavesNothing(side)) return next_servers_.clear();
    next_servers_[side.name] = plan_.fork_servers->For(
        side.name, slot, CommandWithFilter(plan_, side, kNoTestFlag), fair_start_);
    if (!next_servers_[side.name]) return next_servers_.clear();
  }
}

void WorkerSubject::PreparePair(const Side& old_side, const Side& new_side, const NextPair& pair) {
  launched_.clear();
  std::vector sides = {old_side, new_side};
  if (pair.is_alone) sides = {pair.old_first ? old_side : new_side};
  if (pair.may_be_copies) ShareStarts(sides, pair.number);
  if (!may_overlap_starts_ || !pair.may_start_together || plan_.set_up_time > kLongestLightSetUp ||
      !LeavesNothing(new_side) || !LeavesNothing(old_side))
    return;
  for (const Side* side :
       {pair.old_first ? &old_side : &new_side, pair.old_first ? &new_side : &old_side}) {
    launched_[side->name] = Launch(*side, pair.assignment);
  }
}

Command WorkerSubject::CommandOfWorker(const Side& side, const Assignment& /*assignment*/) {
  return WorkerCommand(plan_, side,
                       runs_earlier_tests_ ? plan_.earlier_tests : std::vector<std::string>());
}

std::unique_ptr<StartingWorker> WorkerSubject::Launch(const Side& side, Assignment assignment) {
  WorkerLaunch launch{
      .side = side.name,
      .command = {.variables = {}},
      .patience = std::max(project_->settings.budget.value_or(Seconds(60)), Seconds(5)),
      .set_up_time = plan_.set_up_time + 2 * profile().cost,
      .time_left = time_left(),
      .server = std::move(next_servers_[side.name]),
      .test = side.workload ? side.workload->test : plan_.test,
      .tracer = trial_ ? trial_->tracer : nullptr,
      .why_alone = why_apart_};
  if (side.files) launch.files = side.files;
  if (!launch.server) {
    launch.command = CommandOfWorker(side, assignment);
    fair_start_.Prepare(launch.command, launch.tracer);
    launch.command.arguments.insert(launch.command.arguments.begin(), launcher_.begin(),
                                    launcher_.end());
  }
  if (launch.tracer != nullptr) launch.set_up_time *= 2;
  if (assignment.count) {
    constexpr double kValgrindSlowness = 50;
    launch.set_up_time *= launcher_.empty() ? 2 : kValgrindSlowness;
  }
  if (plan_.beside_test) {
    launch.patience_beside_test =
        plan_.can_replay_ahead ? Seconds(0) : Seconds(2) + 5 * launch.set_up_time;
  }
  if (side.workload) assignment.key = side.workload->key;
  assignment.call_the_rest = calls_the_rest_;
  assignment.most_calls = side.most_calls;
  return StartWorkerProcess(std::move(launch), std::move(assignment));
}

std::unique_ptr<Worker> WorkerSubject::StartOnce(const Side& side, const Assignment& assignment) {
  std::unique_ptr<StartingWorker> worker = std::move(launched_[side.name]);
  if (!worker) worker = Launch(side, assignment);
  worker->AwaitReady();
  has_started_ = true;
  if (plan_.devices.empty()) return worker;
  return std::make_unique<WatchedWorker>(std::move(worker), plan_.devices);
}

std::unique_ptr<Worker> WorkerSubject::Start(const Side& side, const Assignment& assignment) {
  using Kind = WorkerFault::Kind;
  const bool is_overlapped = next_servers_[side.name] != nullptr || launched_[side.name] != nullptr;
  try {
    return StartOnce(side, assignment);
  } catch (const WorkerFault& fault) {
    if (is_overlapped) {  // only the fault of a new process that has started alone counts
      may_overlap_starts_ = false;
      next_servers_.clear();
      launched_.clear();
      return Start(side, assignment);
    }
    // Only in a trial run, since the old side must run nothing that the tracer has not seen.
    const bool may_need_more = trial_ && (fault.kind() == Kind::kSetUpFailed ||
                                          (!has_started_ && !plan_.earlier_tests.empty()));
    if (!may_need_more || !RunMoreOfTheTest()) {
      // The test process got through the very same set-up.
      if (plan_.can_replay_ahead && !has_started_ && side.old_program == nullptr) {
        throw Collision("a second copy of the test fails in its set-up");
      }
      if (fault.kind() != Kind::kLacksWorkload || side.old_program != nullptr) throw;
      throw Error(
          "When the test was run again, {}: the test must reach the assertion, under the same "
          "name, in every run.",
          fault.what());
    }
  }
  return Start(side, assignment);
}

StartWorker WorkerSubject::WorkersOf(const Side& side) {
  if (IsToday(side)) TodaysUse();
  return [this, side, checked = false](const Assignment& assignment) mutable {
    std::unique_ptr<Worker> worker = Start(side, assignment);
    if (!std::exchange(checked, true)) CheckSide(side, project_->suite, worker->ready().libraries);
    return worker;
  };
}

}  // namespace peakgate
