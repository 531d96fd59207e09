#include "client/pending_work.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>
#include "client/library_runtimes.h"
#include "client/runtime_devices.h"
#include "client/test_state.h"

namespace peakgate {
namespace {

std::vector<GpuRuntime*> RuntimesInUse() {
  std::vector<GpuRuntime*> in_use;
  for (GpuRuntime* runtime : LinkedRuntimes()) {
    if (runtime->HasContext()) in_use.push_back(runtime);
  }
  return in_use;
}

void WaitFor(const std::vector<GpuRuntime*>& runtimes) {
  for (GpuRuntime* runtime : runtimes) runtime->Synchronize();
  if (runtimes.empty() || ThisTestProcess().gpus_of_test.size() < 2) return;
  for (const RuntimeDevice& device : RuntimeDevices()) {
    if (!device.is_open()) continue;
    const CurrentDeviceKeeper keeper(device.runtime());
    if (device.runtime().SetDevice(device.ordinal()) == 0) device.runtime().Synchronize();
  }
}

// Only the default stream can be asked. Work on another shows in the time that waiting takes.
bool WasPending(const std::vector<GpuRuntime*>& runtimes, Clock& clock) {
  constexpr Seconds kSlowestIdleWait{100e-6};  // from cold caches
  const auto is_busy = [&] {
    return std::any_of(runtimes.begin(), runtimes.end(),
                       [](GpuRuntime* runtime) { return runtime->IsDefaultStreamBusy(); });
  };
  const auto time_waiting = [&] {
    const Stopwatch stopwatch(clock);
    WaitFor(runtimes);
    return stopwatch.Elapsed();
  };
  const bool was_busy = is_busy();
  const Seconds waited = time_waiting();
  // What another thread keeps queueing is there the second time too.
  return (was_busy && !is_busy()) || waited > kSlowestIdleWait + 2 * time_waiting();
}

std::optional<GpuFault> TakeFaultOfRuntimesInUse() {
  std::optional<GpuFault> fault;
  for (GpuRuntime* runtime : RuntimesInUse()) {
    const auto note = [&](GpuStatus status, const std::string& place) {
      if (status == 0 || fault) return;
      fault = {FaultKindOf(runtime->KindOf(status)), runtime->vendor(), status, "",
               "a GPU call failed while running the workload" + place + ": " +
                   runtime->Describe(status)};
    };
    note(runtime->TakeLastError(), "");
    if (runtime->vendor() != Vendor::kNvidia) continue;
    if (const auto error = TakeLibraryError()) note(error->status, " in " + error->library);
  }
  return fault;
}

}  // namespace

bool ClearGpuErrors() {
  if (!TakeFaultOfRuntimesInUse()) return true;
  return !TakeFaultOfRuntimesInUse();
}

void ThrowGpuError() {
  if (const std::optional<GpuFault> fault = TakeFaultOfRuntimesInUse()) throw GpuError(*fault);
}

bool IsAnyGpuInUse() { return !RuntimesInUse().empty(); }

void WaitForGpusInUse() { WaitFor(RuntimesInUse()); }

bool LeavesGpuWorkPending(const std::function<void(std::uint64_t)>& call, Clock& clock) {
  constexpr int kHits = 5;
  const std::vector<GpuRuntime*> runtimes = RuntimesInUse();
  if (runtimes.empty()) return false;
  WaitFor(runtimes);
  // Short kernels have to pile up before they show.
  for (const std::uint64_t calls : {1, 16, 256}) {
    // Pending work shows nearly every time, and a busy host does not. One trial alone decides
    // nothing, since the thread may have been preempted, or a first call may load its kernel.
    int hits = 0;
    Seconds shortest = Seconds::max();
    for (int misses = 0; hits < kHits && misses < 2;) {
      const Stopwatch stopwatch(clock);
      call(calls);
      ++(WasPending(runtimes, clock) ? hits : misses);
      shortest = std::min(shortest, stopwatch.Elapsed());
    }
    if (hits == kHits) return true;
    if (shortest > Seconds(0.002)) break;
  }
  return false;
}

}  // namespace peakgate
