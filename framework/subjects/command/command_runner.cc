#include "subjects/command/command_runner.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/preloading.h"
#include "subjects/command/side_command.h"
#include "subjects/loader_log.h"
#include "subjects/python_bytecode.h"
#include "subjects/suite_command.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

bool IsCounting(const CommandSetting& setting, Metric metric) {
  return setting.counted == &DescriptorOf(metric);
}

RunRequest WithLimits(const CommandSetting& setting, const Side& side, RunRequest request = {}) {
  request.side = side.name;
  request.patience =
      PatienceFor(setting.project->settings, setting.longest_run, *setting.time_left);
  request.awaits_survivors = !setting.sides_with_server.contains(side.name);
  return request;
}

}  // namespace

CommandRunner::CommandRunner(CommandSetting& setting, Side side)
    : setting_(&setting),
      side_(std::move(side)),
      command_(CommandToStart(setting.project->suite, side_.command)) {
  if (HasProject(setting.project->suite))
    KeepBytecodeApart(setting.project->suite, side_, command_);
}

void CommandRunner::Reset(const Tracer* tracer) {
  std::string line = setting_->project->suite.reset;
  if (line.empty()) return;
  if (side_.old_program != nullptr) line = MoveIntoTree(*side_.old_program, line);
  Command command{{"/bin/sh", "-c", line}, command_.directory, command_.variables};
  if (tracer != nullptr) tracer->Follow(command);
  RunRequest request = WithLimits(*setting_, side_);
  request.patience = PatienceFor(setting_->project->settings, {}, {});
  try {
    RunCommand(command, request);
  } catch (const WorkerFault& fault) {
    throw WorkerFault(fault.kind(), fault.side(),
                      fmt::format("has a reset that {}", fault.clause()), fault.output());
  }
}

CommandRunner::Run CommandRunner::Execute(Command command, const Tracer* tracer,
                                          RunRequest request) {
  std::unique_lock lock(setting_->mutex);
  Reset(tracer);
  const FigureSource* source = setting_->source.get();
  if (source != nullptr) source->Prepare(command);
  setting_->fair_start.Prepare(command, tracer);
  request = WithLimits(*setting_, side_, std::move(request));
  request.keeps_output = source != nullptr;
  lock.unlock();
  Run run{.totals = RunCommand(command, request), .was_at_once = request.cpu.has_value()};
  lock.lock();
  CommandRun& totals = run.totals;
  const std::string output = std::exchange(totals.output, {});
  setting_->longest_run = std::max(setting_->longest_run, totals.wall);
  if (!totals.left_running.empty()) setting_->sides_with_server.insert(side_.name);
  if (setting_->counted == &kCpuTimeMetric) {
    run.amount = std::max(totals.cpu.count(), 1e-6);
    if (totals.was_outlived) totals.left_running = "a process in the background";
  } else if (source == nullptr || (request.watch && !request.cpu)) {
    run.amount = totals.wall.count();
    if (setting_->counted == nullptr) run.quiet_share = QuietShareOf(totals);
  } else {
    try {
      run.figures = source->Read(output);
    } catch (const Error& error) {
      throw WorkerFault(WorkerFault::Kind::kDied, side_.name, error.what(), TailOf(output));
    }
  }
  return run;
}

CommandRunner::Run CommandRunner::WarmUp(Tracer* tracer, LoadedLibraries& libraries) {
  Command command = command_;
  const LoaderLog log(command.variables);
  Run run = Execute(std::move(command), tracer);
  libraries = log.Read();
  if (tracer != nullptr) run.totals.peak_bytes = tracer->Read().peak_bytes;
  if (IsCounting(*setting_, Metric::kPeakMemory)) {
    run.amount = run.totals.peak_bytes;
    if (run.amount == 0)
      run.why_uncounted =
          "its peak memory cannot be counted: below peakgate's own, that needs ptrace";
  }
  const Suite& suite = setting_->project->suite;
  if (HasProject(suite)) CheckSide(side_, suite, libraries);
  return run;
}

CommandCount CommandRunner::CountInstructions(bool by_function) {
  constexpr double kValgrindSlowness = 10;  // beyond what any run may be late
  Command command = command_;
  command.variables.emplace("PYTHONHASHSEED", "0");
  const auto run = [&](const Command& counted) {
    RunRequest request = WithLimits(*setting_, side_);
    request.patience *= kValgrindSlowness;
    RunCommand(counted, request);
  };
  if (!by_function && !setting_->needs_valgrind) {
    Reset(nullptr);
    if (const auto count = CountInstructionsOnCpu(command, run)) return *count;
    // Its count is another, so one that fails halfway through a comparison cannot be replaced.
    if (setting_->has_used_counter)
      return {.why_not = "the CPU's counter of instructions stopped; leave it to peakgate alone"};
    setting_->needs_valgrind = true;
  }
  Reset(nullptr);
  return CountInstructionsUnderValgrind(command, run);
}

CommandCount CommandRunner::CountSize() const {
  std::set<fs::path> files = {RealPath(command_.arguments.front())};
  if (side_.files) {
    files.insert(side_.files->programs.begin(), side_.files->programs.end());
    files.insert(side_.files->libraries.begin(), side_.files->libraries.end());
  }
  return SizeOfPrograms(
      files, side_.old_program == nullptr ? setting_->project->suite : side_.old_program->suite);
}

CommandRunner::Run CommandRunner::Measure() {
  const bool counts_size = setting_->counted == &kProgramSizeMetric;
  if (counts_size || IsCounting(*setting_, Metric::kInstructions)) {
    const Stopwatch stopwatch(RealClock());
    const CommandCount count = counts_size ? CountSize() : CountInstructions(/*by_function=*/false);
    setting_->has_used_counter = !setting_->needs_valgrind;
    // Not so short that a pair would take several.
    const Seconds time = std::max(stopwatch.Elapsed(), Seconds(0.1));
    return {.amount = count.amount, .totals = {time, time}, .why_uncounted = count.why_not};
  }
  if (!IsCounting(*setting_, Metric::kPeakMemory)) return Execute(command_, nullptr);
  // A child starts with this process's peak as its own, and only the tracer sees past that.
  std::optional<Tracer> tracer;
  if (side_.files ? side_.files->is_known : CanTrace()) tracer.emplace();
  Run run = Execute(command_, tracer ? &*tracer : nullptr);
  run.amount = tracer ? tracer->Finish().peak_bytes : run.totals.peak_bytes;
  return run;
}

void CommandRunner::Watch(const Watcher& watch, bool on_terminal) {
  Execute(command_, nullptr, {.on_terminal = on_terminal, .watch = watch});
}

CommandRunner::Run CommandRunner::MeasureOn(int cpu, const Watcher& watch) {
  const TemporaryFolder scratch;
  Command command = command_;
  Preload(OwnLibrary(kClockLibrary), scratch.path(), command.variables);
  return Execute(std::move(command), nullptr, {.cpu = cpu, .watch = watch});
}

std::optional<Trace> CommandRunner::TraceInstructions() {
  return CountInstructions(/*by_function=*/true).trace;
}

// A command that has used more CPU time than is left may have waited for its own threads.
double QuietShareOf(const CommandRun& run) {
  return std::min(std::max(run.wall - run.waiting, run.cpu) / run.wall, 1.0);
}

CoreUse CoreUseOf(const CommandRun& run) {
  const double load = run.cpu / run.wall;
  // Idle pools spin for a while after they start, which is no use of a core.
  return {.cores = std::max(1, static_cast<int>(std::ceil(load - 0.5))), .load = load};
}

Seconds PatienceFor(const Settings& settings, Seconds longest_run,
                    const std::function<Seconds()>& time_left) {
  constexpr double kSlownessAllowed = 20;
  const Seconds first = std::max(settings.budget.value_or(Seconds(3600)), Seconds(5));
  const Seconds patience = longest_run == Seconds(0)
                               ? first
                               : std::min(first, Seconds(60)) + kSlownessAllowed * longest_run;
  return time_left ? std::min(patience, time_left() + 2 * longest_run) : patience;
}

}  // namespace peakgate
