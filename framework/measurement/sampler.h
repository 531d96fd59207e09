#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "measurement/clock.h"
#include "measurement/description.h"

namespace peakgate {

class DeviceTimer;

// A run of calls that gives one sample.
struct Slice {
  std::uint64_t lead_in = 0;  // untimed calls that bring the caches back first
  std::uint64_t calls = 1;
};

// Times a workload. Times are seconds per call, less the cost of reading the clock.
class Sampler {
 public:
  // The description must outlive the sampler. For a workload on a GPU, it makes the context.
  Sampler(const Description& description, Clock& clock);

  // The mean over the calls, or the workload's percentile of them.
  double Sample(const Slice& slice);
  // The mean over the calls. They are timed as one batch unless each needs preparing.
  double MeanOf(std::uint64_t calls);
  // One time for each call.
  std::vector<double> EachOf(std::uint64_t calls);

  // Whether Reset or ColdCache comes before each call.
  bool Prepares() const { return description_->reset || description_->cold_cache; }
  void Prepare();
  // Times `calls` of the body, or of a stand-in for it, with no preparation.
  double Time(const internal::Loop& loop, std::uint64_t calls);

  const Description& description() const { return *description_; }
  Clock& clock() const { return *clock_; }
  // Null for a workload on the CPU.
  const DeviceTimer* device_timer() const { return device_timer_.get(); }

 private:
  const Description* description_;
  Clock* clock_;
  double clock_seconds_ = 0;
  std::shared_ptr<DeviceTimer> device_timer_;
};

// How many calls fill `duration` at `cost` each; at least as many as the percentile needs.
std::uint64_t CallsFor(Seconds duration, Seconds cost, std::optional<double> percentile = {});

}  // namespace peakgate
