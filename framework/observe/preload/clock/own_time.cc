// Stops the steady and the system clock while the process has no CPU. Two programs that time
// themselves can then share one CPU, and so meet the same noise. It is for one thread that never
// blocks.

#include <cstdint>
#include <ctime>

#include "observe/preload/hidden.h"

namespace peakgate {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

Hidden<int(clockid_t, timespec*)> hidden_clock("clock_gettime");
// In nanoseconds of the steady clock.
std::int64_t last_reading = 0;
std::int64_t last_away = 0;  // that clock, less the CPU's
std::int64_t absence = 0;
std::int64_t epoch = 0;  // of the system clock

std::int64_t ReadClock(clockid_t clock) {
  timespec time{};
  hidden_clock.get()(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

// The CPU's clock takes a system call, so it is read only where another process can have run.
std::int64_t OwnTime() {
  constexpr std::int64_t kShortestTurn = 100'000;
  const std::int64_t now = ReadClock(CLOCK_MONOTONIC);
  const std::int64_t gap = now - last_reading;
  last_reading = now;
  if (gap <= kShortestTurn) return now - absence;
  const std::int64_t away = now - ReadClock(CLOCK_PROCESS_CPUTIME_ID);
  if (last_away != 0 && away > last_away)
    absence += away - last_away < gap ? away - last_away : gap;
  last_away = away;
  return now - absence;
}

}  // namespace

PEAKGATE_HOOK(int, clock_gettime, (clockid_t clock, timespec* time)) {
  if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME) return hidden_clock.get()(clock, time);
  std::int64_t now = OwnTime();
  if (clock == CLOCK_REALTIME) {
    if (epoch == 0) epoch = ReadClock(CLOCK_REALTIME) - now;
    now += epoch;
  }
  *time = {now / kSecond, now % kSecond};
  return 0;
}

}  // namespace peakgate
