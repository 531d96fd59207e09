#pragma once

#include <cstdint>
#include <functional>
#include "base/clock.h"

// GPU work of a workload that does not say On(gpu). Nothing here starts a runtime or makes a
// context.
namespace peakgate {

bool IsAnyGpuInUse();

// Waits for the current device, and for each that a test has required.
void WaitForGpusInUse();

// Forgets the errors of the runtimes in use. False if one lasts.
bool ClearGpuErrors();
// Throws GpuError if one of them holds an error, as it does after a failed launch.
void ThrowGpuError();

// Whether `call`, which makes so many calls, returns while a GPU is still at work on them.
bool LeavesGpuWorkPending(const std::function<void(std::uint64_t)>& call, Clock& clock);

}  // namespace peakgate
