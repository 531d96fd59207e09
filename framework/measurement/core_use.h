#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <vector>

#include "measurement/clock.h"

namespace peakgate {

struct ThreadTime {
  Seconds running{};
  Seconds waiting{};  // for a CPU
};

// The CPU time that this process spent over some stretches of wall time.
struct CpuTime {
  Seconds wall{};
  Seconds total{};  // threads that have ended included
  std::map<pid_t, ThreadTime> threads;
  pid_t caller = 0;
};

// Runs `work` and adds what it spent.
void AddCpuTime(const std::function<void()>& work, CpuTime& spent);

struct CoreUse {
  // Threads that work side by side. Unlike `load`, a busy neighbour does not lower it.
  int cores = 1;
  double load = 0;           // CPU time / wall time
  bool caller_only = false;  // the calling thread does all the work, so it may be pinned
  int threads = 1;           // that ran at all, also by turns; not capped by the usable cores
};

CoreUse CoresUsed(const CpuTime& spent, int usable_cores);

// The threads of this process, other than the caller, that are running or waiting for a CPU.
std::vector<pid_t> RunningThreads();

// Waits a while for idle BLAS and OpenMP threads to stop spinning, so that they are not taken for
// the workload's. Returns how many still run.
int WaitForOtherThreads();

}  // namespace peakgate
