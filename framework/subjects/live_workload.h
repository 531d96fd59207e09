#pragma once

#include <functional>
#include "base/budget.h"
#include "protocol/workload.h"

namespace peakgate {

// What a call would have taken, had it never waited for a CPU, lies between these.
struct CallTime {
  double least = 0;
  double most = 0;
};

// A workload in a test process that is running. Times are seconds per call.
class LiveWorkload {
 public:
  virtual ~LiveWorkload() = default;

  virtual const Description& description() const = 0;
  virtual Clock& clock() const = 0;

  // Throws BasicError for a workload on which no verdict could be trusted.
  virtual Profile WarmUp(const Budget& budget) = 0;
  // Before a failure on the count of cores.
  virtual Profile WarmUpLonger() = 0;
  // The mean over the slice's calls, or the workload's percentile of them.
  virtual double Sample(const Slice& slice) = 0;
  virtual CallTime SampleWithoutWaits(const Slice& slice) {
    const double seconds = Sample(slice);
    return {seconds, seconds};
  }
  // The median, or the workload's percentile, of about `duration` of calls.
  virtual double TypicalTime(const Profile& profile, Seconds duration) = 0;
  // Runs a probe on the workload's CPU, with the workload's threads held still.
  virtual void InItsPlace(const std::function<void()>& probe) = 0;
};

// A slice of about `duration` that first wins back the caches, unless one call dwarfs that.
inline Slice WarmSlice(const Description& description, const Profile& profile, Seconds duration) {
  constexpr Seconds kLongestCallWithLeadIn{0.01};
  Slice slice;
  slice.calls = CallsFor(duration, profile.cost, PercentileOf(description));
  if (profile.cost < kLongestCallWithLeadIn && !description.cold_cache) {
    slice.lead_in = CallsFor(duration, profile.cost);
  }
  return slice;
}

}  // namespace peakgate
