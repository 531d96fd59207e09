#include "client/absence.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "base/tasks.h"
#include "client/core_use.h"

namespace peakgate {
namespace {

Seconds WaitOfThread(const Descriptor& file) {
  std::array<char, 96> text{};
  if (!file || ::pread(file.get(), text.data(), text.size() - 1, 0) <= 0) return {};
  return ParseSchedulerTimes(text.data()).waiting;
}

}  // namespace

Absence::Absence() {
  // Each one costs a descriptor, and a microsecond in every turn.
  constexpr std::size_t kMostOthers = 64;
  for (const pid_t thread : OwnThreads()) {
    Descriptor file(
        ::open(Printf("/proc/self/task/%d/schedstat", thread).c_str(), O_RDONLY | O_CLOEXEC));
    if (thread == ThisThreadId()) {
      caller_ = std::move(file);
    } else if (others_.size() < kMostOthers) {
      others_.push_back(std::move(file));
    }
  }
  // A sandbox's may tick only every 10 ms.
  const Seconds first = CpuTimeOfCaller();
  const Seconds step = CpuTimeOfCaller() - first;
  has_fine_cpu_clock_ = step > Seconds(0) && step < Seconds(0.001);
}

Absence::Reading Absence::Now() const {
  Reading now;
  for (const Descriptor& other : others_) now.others_waited += WaitOfThread(other);
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  now.all_ran = CpuTimeOfProcess();
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    now.all_ran += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  ::getrusage(RUSAGE_THREAD, &usage);
  now.caller_blocked = usage.ru_nvcsw;
  now.caller_waited = WaitOfThread(caller_);
  now.caller_ran = CpuTimeOfCaller();
  now.wall = RealClock().Now();
  return now;
}

Seconds Absence::OfCaller(const Reading& before, const Reading& after) const {
  if (!has_fine_cpu_clock_ || after.caller_blocked != before.caller_blocked)
    return after.caller_waited - before.caller_waited;
  return std::max(after.wall - before.wall - (after.caller_ran - before.caller_ran), Seconds(0));
}

Seconds Absence::Ran(const Reading& before, const Reading& after) const {
  return has_fine_cpu_clock_ ? after.all_ran - before.all_ran : Seconds(0);
}

Absence::Waits Absence::Between(const Reading& before, const Reading& after, Seconds timed,
                                int cpus) const {
  const Seconds wall = after.wall - before.wall;
  const Seconds left_to_others = std::max(cpus * wall - Ran(before, after), Seconds(0));
  const auto capped = [&](Seconds wait) { return std::clamp(wait, Seconds(0), left_to_others); };
  const Seconds caller = OfCaller(before, after);
  const Seconds others = after.others_waited - before.others_waited;
  const Seconds timed_caller = capped(caller - (wall - timed));
  return {timed_caller, capped(timed_caller + others), capped(caller + others)};
}

}  // namespace peakgate
