#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "base/clock.h"
#include "protocol/workload.h"

namespace peakgate {

class DeviceTimer;

// Keeps a time positive, and so its logarithm finite, when it is lost in the clock's own cost.
inline constexpr double kLeastCallSeconds = 1e-11;

// The workload would be called more often than it may be.
struct OutOfCalls : std::exception {};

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

  // Samples for about `duration`, of single calls unless those are too short to time alone.
  std::vector<double> SampleCalls(const Profile& profile, Seconds duration);
  // The workload's statistic of such samples: the median, or its percentile.
  double StatisticOf(const std::vector<double>& samples) const;

  // Whether Reset or ColdCache comes before each call.
  bool Prepares() const { return description_->reset || description_->cold_cache; }
  void Prepare();
  // Times `calls` of the body, or of a stand-in for it, with no preparation.
  double Time(const internal::Loop& loop, std::uint64_t calls);
  // A call of the body beyond so many throws OutOfCalls before it is made.
  void LimitCalls(std::optional<std::uint64_t> calls) { most_calls_ = calls; }
  // For calls of the body that do not go through Time.
  void SpendCalls(std::uint64_t calls);
  // Of the body, so far.
  std::uint64_t calls() const { return calls_; }
  double seconds() const { return seconds_; }
  // See DeviceTimer.
  double TakeHostSeconds();

  const Description& description() const { return *description_; }
  Clock& clock() const { return *clock_; }
  // Null for a workload on the CPU.
  const DeviceTimer* device_timer() const { return device_timer_.get(); }

 private:
  double TimeLoop(const internal::Loop& loop, std::uint64_t calls);
  double TimeOnHost(const internal::Loop& loop, std::uint64_t calls);

  const Description* description_;
  Clock* clock_;
  double clock_seconds_ = 0;
  std::uint64_t calls_ = 0;
  double seconds_ = 0;
  std::optional<std::uint64_t> most_calls_;
  std::shared_ptr<DeviceTimer> device_timer_;
};

}  // namespace peakgate
