#include "subjects/command/command_runner.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include "core/system/content_hash.h"
#include "core/system/text.h"
#include "sides/snapshot/snapshot.h"
#include "subjects/command/side_command.h"
#include "subjects/loader_log.h"
#include "subjects/suite_command.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

bool IsOfAProject(const CommandSetting& setting) { return !setting.project->suite.cmake.empty(); }

bool JudgesMemory(const CommandSetting& setting) {
  return setting.metric == &DescriptorOf(Metric::kPeakMemory);
}

Seconds PatienceFor(const CommandSetting& setting) {
  constexpr double kSlownessAllowed = 20;
  const Seconds first =
      std::max(setting.project->settings.budget.value_or(Seconds(3600)), Seconds(5));
  const Seconds patience =
      setting.longest_run == Seconds(0)
          ? first
          : std::min(first, Seconds(60)) + kSlownessAllowed * setting.longest_run;
  const auto& time_left = *setting.time_left;
  return time_left ? std::min(patience, time_left() + 2 * setting.longest_run) : patience;
}

}  // namespace

CommandRunner::CommandRunner(CommandSetting& setting, Side side)
    : setting_(&setting), side_(std::move(side)), command_(CommandOfSide(side_)) {
  if (!IsOfAProject(setting)) return;
  // So that both sides compile their modules once, and write none among the user's files.
  const std::string owner = side_.old_program == nullptr ? "" : side_.old_program->entry;
  command_.variables["PYTHONPYCACHEPREFIX"] = setting.scratch.path() / HashText(owner);
  command_.variables.erase("PYTHONDONTWRITEBYTECODE");
}

CommandRunner::Run CommandRunner::Execute(Command command, const Tracer* tracer,
                                          const std::function<void(pid_t)>& watch) {
  setting_->fair_start.Prepare(command, tracer);
  Run run{.totals = RunCommand(command, {.side = side_.name,
                                         .patience = PatienceFor(*setting_),
                                         .keeps_output = setting_->rate.has_value(),
                                         .watch = watch})};
  setting_->longest_run = std::max(setting_->longest_run, run.totals.wall);
  if (setting_->metric == &kTimeMetric) run.quiet_share = QuietShareOf(run.totals);
  try {
    run.amount =
        setting_->rate ? 1 / setting_->rate->In(run.totals.output) : run.totals.wall.count();
  } catch (const Error& error) {
    throw WorkerFault(WorkerFault::Kind::kDied, side_.name, error.what(),
                      TailOf(run.totals.output));
  }
  return run;
}

Observation CommandRunner::WarmUp(Tracer* tracer) {
  Command command = command_;

  const LoaderLog log(command.variables);
  const Run run = Execute(std::move(command), tracer);
  Observation seen{
      .amount = run.amount,
      .per = setting_->rate ? "in a run" : "a run",
      .use = CoreUseOf(run.totals),
      .libraries = log.Read(),
      .peak_bytes = tracer == nullptr ? run.totals.peak_bytes : tracer->Read().peak_bytes};
  if (JudgesMemory(*setting_)) {
    seen.amount = std::exchange(seen.peak_bytes, 0);
    seen.per = setting_->metric->per;
    if (seen.amount == 0) {
      seen.skip = "its peak memory cannot be counted: below peakgate's own, that needs ptrace";
      seen.is_uncountable = true;
    }
  }
  if (IsOfAProject(*setting_)) CheckSide(side_, setting_->project->suite, seen.libraries);
  return seen;
}

CommandRunner::Run CommandRunner::Measure() {
  if (!JudgesMemory(*setting_)) return Execute(command_, nullptr);
  // A child starts with this process's peak as its own, and only the tracer sees past that.
  std::optional<Tracer> tracer;
  if (side_.files ? side_.files->is_known : CanTrace()) tracer.emplace();
  Run run = Execute(command_, tracer ? &*tracer : nullptr);
  run.amount = tracer ? tracer->Finish().peak_bytes : run.totals.peak_bytes;
  return run;
}

void CommandRunner::Watch(const std::function<void(pid_t)>& sample) {
  Execute(command_, nullptr, sample);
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

}  // namespace peakgate
