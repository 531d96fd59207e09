#pragma once

#include "base/clock.h"
#include "client/core_use.h"
#include "client/sampler.h"

namespace peakgate {

inline constexpr Seconds kWindowForOneThread{0.003};

struct ProfileOptions {
  Seconds window{0.02};
  // The first call may do work that later ones do not. It is made again unless it took this long.
  Seconds longest_repeated_call = Seconds::max();
  // The window is as long as it is to count threads. This is enough where only the caller works.
  Seconds window_for_one_thread = Seconds::max();
};

// Also warms the workload up.
Profile ProfileWorkload(Sampler& sampler, const ProfileOptions& options);

}  // namespace peakgate
