#include "subjects/command/command_run.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <algorithm>
#include <thread>
#include "base/affinity.h"
#include "base/tasks.h"
#include "core/system/text.h"
#include "subjects/command/command_watch.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Work in the background is the command's too. A server never ends, and soon falls asleep.
void AwaitSurvivors(const Descendants& family, const Stopwatch& stopwatch, bool waits,
                    CommandRun& run) {
  const Seconds patience = std::max(run.wall + Seconds(2), 3 * run.wall);
  const auto works = [](pid_t process) {
    const char state = ReadProcessStatus(process).value_or(TaskStatus()).state;
    return state == 'R' || state == 'D';
  };
  for (std::vector<pid_t> living; !(living = family.Living()).empty();) {
    const Seconds elapsed = stopwatch.Elapsed();
    const bool is_busy = std::any_of(living.begin(), living.end(), works);
    if (!waits || elapsed > patience + Seconds(is_busy ? 60 : 0)) {
      run.left_running = ReadProcessStatus(living.back()).value_or(TaskStatus{"a process"}).name;
      return;
    }
    run.was_outlived = true;
    std::this_thread::sleep_for(std::clamp(elapsed / 200, Seconds(2e-4), Seconds(0.01)));
  }
  if (run.was_outlived) run.wall = stopwatch.Elapsed();
}

double OwnPeakBytes() {
  rusage own{};
  ::getrusage(RUSAGE_SELF, &own);
  return 1024.0 * static_cast<double>(own.ru_maxrss);
}

}  // namespace

CommandRun RunCommand(const Command& command, const RunRequest& request) {
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const ScopedAffinity every_cpu(ProcessAffinity());
  const Descendants family;
  std::optional<Child> child;
  CommandWatch watch(request.patience, request.keeps_output, request.on_terminal);
  const auto fault = [&](const std::string& text) {
    watch.Stop();
    return WorkerFault(WorkerFault::Kind::kDied, request.side, text, TailOf(watch.text()));
  };
  const Stopwatch stopwatch(RealClock());
  try {
    std::optional<ScopedAffinity> pin;
    if (request.cpu) pin.emplace(CpuList{*request.cpu});
    child.emplace(command, ChildOptions{.input = nothing.get(),
                                        .output = watch.output(),
                                        .errors = watch.errors(),
                                        .own_group = true,
                                        .ends_descendants = false,
                                        .joins = &family});
  } catch (const Error& error) {
    throw fault(fmt::format("did not start: {}", error.what()));
  }
  watch.Guard(child->pid());
  const RunningCommand running{child->pid(), [&] { return watch.TextSoFar(); }};
  while (request.watch && !child->HasExited()) request.watch(running);
  const ProcessTotals totals = child->AwaitTotals();
  CommandRun run{.wall = stopwatch.Elapsed(),
                 .cpu = totals.cpu,
                 .waiting = ReadMainThreadTimes(child->pid()).waiting,
                 .blocks = totals.waits,
                 .page_faults = totals.page_faults};
  // A child starts with this process's peak as its own.
  if (totals.peak_bytes > OwnPeakBytes()) run.peak_bytes = totals.peak_bytes;
  AwaitSurvivors(family, stopwatch, request.awaits_survivors, run);
  if (const std::string why = watch.Stop(); !why.empty()) throw fault(why);
  if (const ExitStatus status = child->Wait(); !status.ok()) throw fault(Describe(status));
  run.output = std::move(watch.text());
  return run;
}

}  // namespace peakgate
