#include "client/core_use.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/tasks.h"

namespace peakgate {
namespace {

Seconds ReadCpuClock(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The kernel's id for another thread's CPU clock. It is exact, where /proc lags by a tick.
clockid_t CpuClockOf(pid_t thread) {
  return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3U) | 6U);
}

CpuTime ReadCpuTime() {
  CpuTime now;
  for (const pid_t thread : OwnThreads())
    now.threads[thread].waiting = ReadThreadTimes(thread).waiting;
  // The clocks come last and together, so that they show one moment.
  for (auto& [thread, time] : now.threads) time.running = ReadCpuClock(CpuClockOf(thread));
  now.total = ReadCpuClock(CLOCK_PROCESS_CPUTIME_ID);
  now.wall = RealClock().Now();
  return now;
}

}  // namespace

Seconds CpuTimeOfCaller() { return ReadCpuClock(CLOCK_THREAD_CPUTIME_ID); }

Seconds CpuTimeOfProcess() { return ReadCpuClock(CLOCK_PROCESS_CPUTIME_ID); }

void AddCpuTime(const std::function<void()>& work, CpuTime& spent) {
  CpuTime before = ReadCpuTime();
  work();
  const CpuTime after = ReadCpuTime();
  spent.caller = ThisThreadId();
  spent.wall += after.wall - before.wall;
  spent.total += after.total - before.total;
  for (const auto& [thread, time] : after.threads) {
    if (time.running == Seconds(0)) continue;  // it ended between the two readings
    spent.threads[thread].running += time.running - before.threads[thread].running;
    spent.threads[thread].waiting += time.waiting - before.threads[thread].waiting;
  }
}

CoreUse CoresUsed(const CpuTime& spent, int usable_cores) {
  if (spent.wall <= Seconds(0) || spent.total <= Seconds(0)) return {};
  Seconds ended = spent.total;
  Seconds demand = spent.total;
  Seconds busiest{};
  for (const auto& [thread, time] : spent.threads) {
    ended -= time.running;
    demand += time.waiting;
    busiest = std::max(busiest, time.running);
  }
  // Threads that are started for each call leave only the sum of their times.
  int passing = 0;
  if (ended > 0.1 * spent.total) {
    passing = std::max(1, static_cast<int>(std::ceil(ended / spent.wall - 0.25)));
    busiest = std::max(busiest, ended / passing);
  }
  const auto lasting = static_cast<int>(
      std::count_if(spent.threads.begin(), spent.threads.end(),
                    [&](const auto& entry) { return entry.second.running >= 0.2 * busiest; }));
  const bool taking_turns = passing == 0 && demand < 1.15 * spent.wall;

  CoreUse use;
  use.load = spent.total / spent.wall;
  use.cores = taking_turns ? 1 : std::clamp(lasting + passing, 1, usable_cores);
  const auto ran = std::count_if(spent.threads.begin(), spent.threads.end(), [](const auto& entry) {
    return entry.second.running > Seconds(0);
  });
  use.threads = std::max(1, static_cast<int>(ran) + passing);
  if (const auto caller = spent.threads.find(spent.caller); caller != spent.threads.end()) {
    // A caller that mostly sleeps may be waiting for child processes, which would inherit a pin.
    const ThreadTime& time = caller->second;
    use.caller_only =
        time.running > 0.9 * spent.total && time.running + time.waiting > 0.6 * spent.wall;
  }
  return use;
}

std::vector<pid_t> RunningThreads() {
  std::vector<pid_t> running;
  for (const pid_t thread : OwnThreads()) {
    if (thread == ThisThreadId()) continue;
    const std::optional<TaskStatus> status = ReadThreadStatus(thread);
    if (status && status->state == 'R') running.push_back(thread);
  }
  return running;
}

int WaitForOtherThreads() {
  // LLVM's and Intel's OpenMP spin for 200 ms.
  constexpr Seconds kLongestSpin{0.4};
  const Stopwatch stopwatch(RealClock());
  while (true) {
    const std::size_t running = RunningThreads().size();
    if (running == 0 || stopwatch.Elapsed() > kLongestSpin) return static_cast<int>(running);
    ::usleep(2000);
  }
}

}  // namespace peakgate
