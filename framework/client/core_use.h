#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <vector>

#include "base/clock.h"
#include "protocol/workload.h"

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

Seconds CpuTimeOfCaller();
Seconds CpuTimeOfProcess();

// Runs `work` and adds what it spent.
void AddCpuTime(const std::function<void()>& work, CpuTime& spent);

CoreUse CoresUsed(const CpuTime& spent, int usable_cores);

// The threads of this process, other than the caller, that are running or waiting for a CPU.
std::vector<pid_t> RunningThreads();

// Waits a while for idle BLAS and OpenMP threads to stop spinning, so that they are not taken for
// the workload's. Returns how many still run.
int WaitForOtherThreads();

}  // namespace peakgate
