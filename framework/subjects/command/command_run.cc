#include "subjects/command/command_run.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include "base/affinity.h"
#include "base/tasks.h"
#include "core/system/text.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Ends a command that hangs or floods its output. It has a thread of its own, so that the one that
// times the command can block, and wake the moment that it ends.
class Watchdog {
 public:
  Watchdog(const RunRequest& request, int output)
      : request_(&request), output_(output), thread_([this] { Watch(); }) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { Stop(); }

  void Guard(pid_t group) {
    const std::scoped_lock lock(mutex_);
    group_ = group;
  }

  // Call it before the command is reaped. Returns why it was ended, if it was.
  std::string Stop() {
    if (!thread_.joinable()) return why_;
    {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
    }
    wake_.notify_one();
    thread_.join();
    return why_;
  }

 private:
  void Watch() {
    // Counted in steps, so that time for which this process was suspended does not count.
    constexpr Seconds kStep{0.05};
    std::unique_lock lock(mutex_);
    for (Seconds waited = kStep; why_.empty(); waited += kStep) {
      if (wake_.wait_for(lock, kStep, [this] { return stopped_; })) return;
      if (group_ == 0) continue;
      struct stat status {};
      if (::fstat(output_, &status) == 0 &&
          static_cast<std::size_t>(status.st_size) > kMaxTextFileBytes) {
        why_ = fmt::format("printed more than the limit of {}", FormatBytes(kMaxTextFileBytes));
      } else if (waited > request_->patience) {
        why_ =
            fmt::format("hung: it did not finish in {}; raise PEAKGATE_BUDGET if it needs longer",
                        FormatSeconds(request_->patience.count()));
      }
    }
    ::kill(-group_, SIGKILL);
  }

  const RunRequest* request_;
  int output_;
  std::mutex mutex_;
  std::condition_variable wake_;
  pid_t group_ = 0;
  bool stopped_ = false;
  std::string why_;
  std::thread thread_;
};

double OwnPeakBytes() {
  rusage own{};
  ::getrusage(RUSAGE_SELF, &own);
  return 1024.0 * static_cast<double>(own.ru_maxrss);
}

}  // namespace

CommandRun RunCommand(const Command& command, const RunRequest& request) {
  const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  const Descriptor output = MakeMemoryFile();
  const auto fault = [&](const std::string& text) {
    return WorkerFault(WorkerFault::Kind::kDied, request.side, text,
                       TailOf(ReadMemoryFile(output)));
  };
  const ScopedAffinity every_cpu(ProcessAffinity());
  std::optional<Child> child;
  Watchdog watchdog(request, output.get());
  const Stopwatch stopwatch(RealClock());
  try {
    child.emplace(command,
                  ChildOptions{.input = nothing.get(),
                               .output = request.keeps_output ? output.get() : nothing.get(),
                               .errors = output.get(),
                               .own_group = true});
  } catch (const Error& error) {
    throw fault(fmt::format("did not start: {}", error.what()));
  }
  watchdog.Guard(child->pid());
  while (request.watch && !child->HasExited()) request.watch(child->pid());
  const ProcessTotals totals = child->AwaitTotals();
  CommandRun run{.wall = stopwatch.Elapsed(),
                 .cpu = totals.cpu,
                 .waiting = ReadMainThreadTimes(child->pid()).waiting,
                 .page_faults = totals.page_faults};
  // A child starts with this process's peak as its own.
  if (totals.peak_bytes > OwnPeakBytes()) run.peak_bytes = totals.peak_bytes;
  if (const std::string why = watchdog.Stop(); !why.empty()) throw fault(why);
  if (const ExitStatus status = child->Wait(); !status.ok()) throw fault(Describe(status));
  run.output = ReadMemoryFile(output);
  return run;
}

}  // namespace peakgate
