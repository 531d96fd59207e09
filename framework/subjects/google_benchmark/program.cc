#include "subjects/google_benchmark/program.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/affinity.h"
#include "base/tasks.h"
#include "core/system/text.h"
#include "subjects/google_benchmark/flags.h"
#include "subjects/loader_log.h"
#include "subjects/suite_command.h"
#include "subjects/worker_fault.h"

namespace peakgate::gbench {
namespace {

// Over the time that its process ran. A manual time need not be the host's at all.
double ShareTimed(const Execution& run) {
  if (TimerOf(run.benchmark.name) == Timer::kManual) return 0;
  double timed = 0;
  for (const Repetition& row : run.benchmark.repetitions)
    timed += row.real_seconds * row.iterations;
  return timed / run.use.wall_seconds;
}

class BenchmarkProcess {
 public:
  BenchmarkProcess(const Side& side, const std::string& name, const RunPlan& plan,
                   FairStart& fair_start, std::size_t padding, const Tracer* tracer = nullptr)
      : side_(side.name), name_(side.workload ? side.workload->test : name) {
    Command command = WithFlags(
        side.command,
        {"--benchmark_filter=" + FilterFor(name_), "--benchmark_out_format=json",
         // The library keeps this path on the heap, so its length moves the benchmark's buffers.
         // Where they lie would otherwise be a steady bias between two binaries.
         fmt::format("--benchmark_out=/proc/self/fd/{}{}", std::string(padding, '/'),
                     report_.get()),
         // Before 1.8 a unit is refused, and later it is optional. A locale cannot misread this.
         fmt::format("--benchmark_min_time={:.0f}e-6", plan.min_seconds * 1e6),
         fmt::format("--benchmark_repetitions={}", plan.repetitions),
         "--benchmark_report_aggregates_only=false"});
    fair_start.Prepare(command, tracer);
    fair_start.AddPreloadLibrary(command);
    const Descriptor no_input = MakeMemoryFile();
    try {
      child_.emplace(command, ChildOptions{.input = no_input.get(),
                                           .output = output_.get(),
                                           .errors = output_.get(),
                                           .inherited = report_.get(),
                                           .own_group = true});
    } catch (const Error& error) {
      Fault(WorkerFault::Kind::kDied, fmt::format("did not start: {}", error.what()));
    }
  }

  pid_t pid() const { return child_->pid(); }

  // Takes a glance, and tells whether the process has ended.
  bool Poll(Seconds patience) {
    if (ended_) return true;
    ended_ = child_->HasExited();
    use_.wall_seconds = stopwatch_.Elapsed().count();
    if (ended_) return true;
    if (stopwatch_.Elapsed() > patience) {
      Fault(WorkerFault::Kind::kDied,
            fmt::format("hung: it did not finish in {}; raise PEAKGATE_BUDGET if it needs longer",
                        FormatSeconds(patience.count())));
    }
    const char state = ReadProcessStatus(pid()).value_or(TaskStatus()).state;
    use_.seen_asleep |= state == 'S' || state == 'D';
    return false;
  }

  void Pause() const {
    std::this_thread::sleep_for(
        std::clamp(stopwatch_.Elapsed() / 200, Seconds(0.0005), Seconds(0.01)));
  }

  Execution Finish() {
    ReadTotals();
    const ExitStatus status = child_->Wait();
    const std::string text = ReadMemoryFile(report_);
    if (status.signal == 0 && text.empty() && SaysNothingMatched(ReadMemoryFile(output_))) {
      Fault(WorkerFault::Kind::kLacksWorkload, "has no such benchmark");
    }
    if (!status.ok()) Fault(WorkerFault::Kind::kDied, Describe(status));
    if (text.empty()) {
      Fault(WorkerFault::Kind::kDied,
            "wrote no report; its main must pass its arguments to benchmark::Initialize");
    }
    BenchmarkFile file;
    try {
      file = ParseBenchmarkFile(text, "its report");
    } catch (const Error& error) {
      Fault(WorkerFault::Kind::kDied, fmt::format("cannot be read: {}", error.what()));
    }
    const Benchmark* benchmark = file.Find(name_);
    if (benchmark == nullptr) Fault(WorkerFault::Kind::kLacksWorkload, "has no such benchmark");

    Execution execution{.benchmark = *benchmark, .use = use_};
    if (!file.has_schema_version) execution.benchmark.library_version.clear();
    const double timed = ShareTimed(execution);
    if (timed > 1.1 * benchmark->threads) {
      Fault(
          WorkerFault::Kind::kDied,
          fmt::format("reports that it timed {}, but its process ran for only {}; PauseTiming "
                      "and ResumeTiming belong inside the benchmark's loop",
                      FormatSeconds(timed * use_.wall_seconds), FormatSeconds(use_.wall_seconds)));
    }
    if (timed > 1 && benchmark->threads > 1) execution.benchmark.sums_threads = true;
    return execution;
  }

 private:
  // While the process is a zombie.
  void ReadTotals() {
    const ProcessTotals totals = child_->AwaitTotals();
    use_.cpu_seconds = totals.cpu.count();
    use_.waits = totals.waits;
    use_.process = pid();
    use_.memory_bytes = totals.peak_bytes;
    const Seconds running = ReadMainThreadTimes(pid()).running;
    if (running > Seconds(0)) use_.main_thread_seconds = running.count();
  }

  [[noreturn]] void Fault(WorkerFault::Kind kind, const std::string& text) const {
    throw WorkerFault(kind, side_, text, TailOf(ReadMemoryFile(output_)));
  }

  std::string side_;
  std::string name_;
  Descriptor report_ = MakeMemoryFile();
  Descriptor output_ = MakeMemoryFile();
  Stopwatch stopwatch_{RealClock()};

  std::optional<Child> child_;
  ProcessUse use_;
  bool ended_ = false;
};

constexpr std::size_t kPaddings = 4000;  // a path may have 4,095 bytes

}  // namespace

ProgramRunner::ProgramRunner(std::string name, Side old_side, Side new_side, const Project& project)
    : name_(std::move(name)),
      suite_(&project.suite),
      sides_{std::move(old_side), std::move(new_side)},
      patience_(std::max(project.settings.budget.value_or(Seconds(600)), Seconds(60))) {
  if (!sides_[0].name.empty() && !sides_[1].name.empty())
    fair_start_.MakeAlike(sides_[0], sides_[1]);
}

double ProgramRunner::ShareAllowed(const Side& side, const RunPlan& plan) const {
  const auto latest = latest_.find(side.name);
  if (!side.most_calls || latest == latest_.end() || !latest->second.benchmark.Ran())
    return INFINITY;
  const Execution& run = latest->second;
  // The library aims above the time that it is given, and first searches for that count.
  const double calls =
      SetsItsOwnLength(run.benchmark)
          ? plan.repetitions * RowsOf(run.benchmark).front().iterations
          : (plan.repetitions + 1) * std::max(1.0, 1.5 * plan.min_seconds / QuietSeconds(run));
  return static_cast<double>(*side.most_calls) / calls;
}

void ProgramRunner::RequireAllowed(const Side& side, const RunPlan& plan) const {
  if (ShareAllowed(side, plan) < 1) throw MoreCallsThanTraced();
}

Execution ProgramRunner::RunToEnd(const Side& side, const RunPlan& plan, const Tracer* tracer) {
  BenchmarkProcess process(side, name_, plan, fair_start_, random_() % kPaddings, tracer);
  while (!process.Poll(patience_)) process.Pause();
  return process.Finish();
}

Execution ProgramRunner::Alone(Role side, const RunPlan& plan) {
  Side program = sides_.at(static_cast<std::size_t>(side));
  RequireAllowed(program, plan);
  std::optional<LoaderLog> log;
  if (!latest_.contains(program.name)) log.emplace(program.command.variables);
  Execution execution = RunToEnd(program, plan, nullptr);
  if (log) {
    execution.libraries = log->Read(execution.use.process);
    CheckSide(program, *suite_, execution.libraries);
  }
  return latest_[program.name] = execution;
}

Execution ProgramRunner::Traced(Role side, const RunPlan& plan, const Tracer* tracer) {
  return RunToEnd(sides_.at(static_cast<std::size_t>(side)), plan, tracer);
}

bool ProgramRunner::CanRunAtOnce() const {
  const auto is_known = [](const Side& side) { return side.files && side.files->is_known; };
  return is_known(sides_[0]) && is_known(sides_[1]) &&
         CollisionOf(*sides_[0].files, *sides_[1].files).empty();
}

Execution ProgramRunner::Watch(Role side, RunPlan plan, const std::function<void(pid_t)>& sample) {
  const Side& program = sides_.at(static_cast<std::size_t>(side));
  plan.min_seconds *= std::min(1.0, ShareAllowed(program, plan));
  BenchmarkProcess process(program, name_, plan, fair_start_, random_() % kPaddings);
  while (!process.Poll(patience_)) sample(process.pid());
  return process.Finish();
}

std::pair<Execution, Execution> ProgramRunner::Together(const RunPlan& plan) {
  return AtOnce({&sides_.front(), &sides_.back()}, plan);
}

bool ProgramRunner::OldCopiesCollide(const RunPlan& plan) {
  try {
    const auto [a, b] = AtOnce({&sides_.front(), &sides_.front()}, plan);
    return a.benchmark.error || b.benchmark.error;
  } catch (const WorkerFault&) {
    return true;
  }
}

std::pair<Execution, Execution> ProgramRunner::AtOnce(const std::array<const Side*, 2>& sides,
                                                      const RunPlan& plan) {
  for (const Side* side : sides) RequireAllowed(*side, plan);
  // The children inherit it. This process stays too: each time it wakes, they may change places.
  const ScopedAffinity one_cpu({::sched_getcpu()});
  std::array<std::optional<BenchmarkProcess>, 2> processes;
  const std::size_t first = ++first_to_start_ % 2;
  for (const std::size_t index : {first, 1 - first}) {
    processes.at(index).emplace(*sides.at(index), name_, plan, fair_start_, random_() % kPaddings);
  }
  while (true) {
    const bool old_ended = processes[0]->Poll(2 * patience_);
    if (processes[1]->Poll(2 * patience_) && old_ended) break;
    processes[0]->Pause();
  }
  return {processes[0]->Finish(), processes[1]->Finish()};
}

}  // namespace peakgate::gbench
