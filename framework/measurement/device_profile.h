#pragma once

#include "measurement/profile.h"

// What a first look needs to know of a workload on a GPU.
namespace peakgate {

// Runs it until its GPUs have left their idle state.
void WarmUpDevices(Sampler& sampler);

// Whether a call gives its GPUs, or its stream, no more to do than an empty one.
bool LeavesDevicesIdle(Sampler& sampler, const Profile& profile);

// Whether much of its work runs on, outside the stream that it declares.
bool OutlastsItsStream(Sampler& sampler, const Profile& profile);

}  // namespace peakgate
