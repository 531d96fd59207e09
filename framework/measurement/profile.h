#pragma once

#include "measurement/clock.h"
#include "measurement/core_use.h"
#include "measurement/sampler.h"

namespace peakgate {

// A first look at a workload, which also warms it up. Later sampling is planned from it.
struct Profile {
  Seconds time{};  // of one call
  Seconds cost{};  // of one call with its preparation
  CoreUse use;
  bool does_nothing = false;  // a call costs no more than an empty one
  bool on_device = false;
};

struct ProfileOptions {
  Seconds window{0.02};
  // The first call may do work that later ones do not. It is made again unless it took this long.
  Seconds longest_repeated_call = Seconds::max();
};

Profile ProfileWorkload(Sampler& sampler, const ProfileOptions& options);

// A slice of about `duration` that first wins back the caches, unless one call dwarfs that.
Slice WarmSlice(const Sampler& sampler, const Profile& profile, Seconds duration);

}  // namespace peakgate
