#include "client/sampler.h"

#include <algorithm>

#include "base/affinity.h"
#include "base/averages.h"
#include "base/cache_sizes.h"
#include "client/device_timer.h"
#include "client/pending_work.h"

namespace peakgate {
namespace {

void ReadEveryLine(const char* bytes, std::size_t size) {
  constexpr std::size_t kLineBytes = 64;
  int sum = 0;
  for (std::size_t i = 0; i < size; i += kLineBytes) sum += bytes[i];
  DoNotOptimize(sum);
}

// Pushes everything out of the calling core's caches, or out of those of every usable core.
void EvictCaches(bool on_every_core) {
  // Filled with ones: untouched pages would all be the kernel's one page of zeros.
  static const std::vector<char> kBuffer(EvictionBytes(ThisMachine()), 1);
  if (!on_every_core) return ReadEveryLine(kBuffer.data(), kBuffer.size());
  const CpuList& cpus = ProcessAffinity();
  const std::size_t part = kBuffer.size() / cpus.size();
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    const ScopedAffinity there({cpus[i]});
    ReadEveryLine(&kBuffer[i * part], part);
  }
}

}  // namespace

Sampler::Sampler(const Description& description, Clock& clock)
    : description_(&description), clock_(&clock) {
  if (description.gpus) {
    device_timer_ = std::make_shared<DeviceTimer>(description, clock);
    return;
  }
  std::vector<double> readings(200);
  for (double& reading : readings) reading = TimeOnHost(description.empty_body, 0);
  // A mean, since the clock may tick more coarsely than it takes to read; the top holds interrupts.
  clock_seconds_ = MeanOfLowest(readings, 0.9);
}

void Sampler::SpendCalls(std::uint64_t calls) {
  if (most_calls_ && calls > *most_calls_ - calls_) throw OutOfCalls();
  calls_ += calls;
}

double Sampler::Time(const internal::Loop& loop, std::uint64_t calls) {
  if (&loop != &description_->body) return TimeLoop(loop, calls);
  SpendCalls(calls);
  const double seconds = TimeLoop(loop, calls);
  seconds_ += seconds;
  return seconds;
}

double Sampler::TimeLoop(const internal::Loop& loop, std::uint64_t calls) {
  if (device_timer_) return device_timer_->Time(loop, calls);
  if (!description_->host_only) return TimeOnHost(loop, calls);
  // A full queue would block the host, and so bring the GPU's time back in.
  constexpr std::uint64_t kMostQueuedCalls = 64;
  double seconds = 0;
  for (std::uint64_t done = 0; done < calls; done += kMostQueuedCalls) {
    seconds += TimeOnHost(loop, std::min(calls - done, kMostQueuedCalls));
    WaitForGpusInUse();
  }
  return seconds;
}

double Sampler::TimeOnHost(const internal::Loop& loop, std::uint64_t calls) {
  const Stopwatch stopwatch(*clock_);
  loop(calls);
  return stopwatch.Elapsed().count() - clock_seconds_;
}

double Sampler::TakeHostSeconds() { return device_timer_ ? device_timer_->TakeHostSeconds() : 0; }

void Sampler::Prepare() {
  if (device_timer_) return device_timer_->Prepare();
  if (description_->reset) description_->reset(1);
  if (description_->cold_cache) EvictCaches(description_->threads.value_or(1) > 1);
}

double Sampler::MeanOf(std::uint64_t calls) {
  double seconds = 0;
  if (Prepares()) {
    for (std::uint64_t call = 0; call < calls; ++call) {
      Prepare();
      seconds += Time(description_->body, 1);
    }
  } else {
    seconds = Time(description_->body, calls);
  }
  return std::max(seconds / static_cast<double>(calls), kLeastCallSeconds);
}

std::vector<double> Sampler::EachOf(std::uint64_t calls) {
  std::vector<double> times(calls);
  for (double& time : times) time = MeanOf(1);
  return times;
}

double Sampler::Sample(const Slice& slice) {
  if (slice.lead_in > 0 && !description_->cold_cache) MeanOf(slice.lead_in);
  const std::optional<double> percentile = PercentileOf(*description_);
  return percentile ? Quantile(EachOf(slice.calls), *percentile) : MeanOf(slice.calls);
}

std::vector<double> Sampler::SampleCalls(const Profile& profile, Seconds duration) {
  if (const auto percentile = PercentileOf(description())) {
    return EachOf(CallsFor(duration, profile.cost, percentile));
  }
  // A pair of a GPU's events takes microseconds itself.
  const Seconds shortest_batch(description().stream ? 200e-6 : 2e-6);
  const std::uint64_t calls = CallsFor(shortest_batch, profile.time);
  const Stopwatch stopwatch(clock());
  std::vector<double> samples;
  do {
    samples.push_back(MeanOf(std::min(calls, CallsFor(duration, profile.cost))));
  } while (stopwatch.Elapsed() < duration);
  return samples;
}

double Sampler::StatisticOf(const std::vector<double>& samples) const {
  return Quantile(samples, PercentileOf(*description_).value_or(0.5));
}

}  // namespace peakgate
