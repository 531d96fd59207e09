#include "client/device_timer.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/cache_sizes.h"
#include "client/library_runtimes.h"
#include "client/stream_gate.h"

namespace peakgate {
namespace {

constexpr const char* kRunningTheWorkload = "running the workload";

}  // namespace

DeviceTimer::DeviceTimer(const Description& description, Clock& clock)
    : description_(&description), clock_(&clock), devices_(RuntimeDevicesOf(*description.gpus)) {
  for (RuntimeDevice* device : devices_) {
    if (&device->runtime() != &first().runtime()) {
      throw BasicError("On(): the GPUs of one workload must be of one vendor");
    }
    device->Open();
  }
  flush_buffers_.resize(devices_.size());
  const CurrentDeviceKeeper keeper(first().runtime());
  // The set-up may have met an error and handled it. One that lasts comes back at once.
  first().runtime().TakeLastError();
  if (first().runtime().vendor() == Vendor::kNvidia) TakeLibraryError();
  for (const RuntimeDevice* device : devices_) {
    Select(*device);
    device->Check(device->runtime().Synchronize(), "finishing the test's earlier work");
  }
  if (!description.stream) return;
  Select(first());
  start_ = MakeEvent();
  stop_ = MakeEvent();
}

void DeviceTimer::Select(const RuntimeDevice& device) {
  device.Check(device.runtime().SetDevice(device.ordinal()), "being selected");
}

DeviceTimer::Owned DeviceTimer::MakeEvent() const {
  GpuRuntime* runtime = &first().runtime();
  void* event = nullptr;
  first().Check(runtime->CreateEvent(event), "making an event");
  return {event, [runtime](void* made) { runtime->DestroyEvent(made); }};
}

void DeviceTimer::FlushCache(std::size_t i) {
  constexpr std::uint64_t kLeastBytes = 8 << 20;
  const RuntimeDevice& device = *devices_[i];
  GpuRuntime* runtime = &device.runtime();
  // Twice the size, because replacement is not strictly by age.
  const std::size_t bytes = std::max(2 * LastCacheBytes(device.attributes()), kLeastBytes);
  Select(device);
  if (!flush_buffers_[i]) {
    void* memory = nullptr;
    device.Check(runtime->Allocate(memory, bytes), "allocating the buffer for ColdCache()");
    flush_buffers_[i] = {memory, [runtime](void* made) { runtime->Free(made); }};
  }
  device.Check(runtime->Fill(flush_buffers_[i].get(), bytes), "flushing its cache");
}

void DeviceTimer::Prepare() {
  const CurrentDeviceKeeper keeper(first().runtime());
  if (description_->reset) {
    Select(first());
    Run(description_->reset, 1);
    Synchronize();
    CheckLibraries();
  }
  if (!description_->cold_cache) return;
  for (std::size_t i = 0; i < devices_.size(); ++i) FlushCache(i);
  Synchronize();
}

// A launch that fails says so only here. Waiting for the device would report nothing.
void DeviceTimer::Run(const internal::Loop& loop, std::uint64_t calls) const {
  loop(calls);
  first().Check(first().runtime().TakeLastError(), kRunningTheWorkload);
}

void DeviceTimer::Synchronize() const {
  for (const RuntimeDevice* device : devices_) {
    Select(*device);
    device->Check(device->runtime().Synchronize(), kRunningTheWorkload);
  }
}

// HIP has no static runtime.
void DeviceTimer::CheckLibraries() const {
  if (first().runtime().vendor() != Vendor::kNvidia) return;
  if (const std::optional<LibraryError> error = TakeLibraryError()) {
    first().Check(error->status, (kRunningTheWorkload + (" in " + error->library)).c_str());
  }
}

// One lost gate may be a library that loads its kernels, or a busy host.
void DeviceTimer::NoteGate(bool held, std::uint64_t calls) {
  gates_lost_ = held ? 0 : gates_lost_ + 1;
  if (gates_lost_ < 3) return;
  gates_lost_ = 0;
  gated_calls_ = calls == 1 ? 0 : std::max<std::uint64_t>(1, calls / 4);
}

double DeviceTimer::TimeOnStream(const internal::Loop& loop, std::uint64_t calls) {
  GpuRuntime& runtime = first().runtime();
  void* stream = *description_->stream;
  double total = 0;
  while (calls > 0) {
    const std::uint64_t batch = gated_calls_ == 0 ? calls : std::min(calls, gated_calls_);
    std::optional<StreamGate> gate;
    if (gated_calls_ > 0) gate.emplace(first(), stream);
    first().Check(runtime.RecordEvent(start_.get(), stream), "using the workload's Stream()");
    const Stopwatch queueing(*clock_);
    Run(loop, batch);
    const Seconds on_host = queueing.Elapsed();
    Select(first());
    first().Check(runtime.RecordEvent(stop_.get(), stream), kRunningTheWorkload);
    const bool held = gate && gate->Open();
    if (gate) NoteGate(held, batch);
    // Otherwise the GPU has waited for the host, and the stream's time holds both.
    if (held) {
      host_time_ += on_host;
      host_calls_ += batch;
    }
    double seconds = 0;
    first().Check(runtime.SecondsBetween(start_.get(), stop_.get(), seconds), kRunningTheWorkload);
    total += seconds;
    calls -= batch;
  }
  const Stopwatch beyond(*clock_);
  Synchronize();
  beyond_stream_ = beyond.Elapsed();
  return total;
}

double DeviceTimer::TimeByClock(const internal::Loop& loop, std::uint64_t calls) const {
  const Stopwatch stopwatch(*clock_);
  Run(loop, calls);
  Synchronize();
  return stopwatch.Elapsed().count();
}

double DeviceTimer::Time(const internal::Loop& loop, std::uint64_t calls) {
  const CurrentDeviceKeeper keeper(first().runtime());
  Select(first());
  const double seconds =
      description_->stream ? TimeOnStream(loop, calls) : TimeByClock(loop, calls);
  CheckLibraries();
  return seconds;
}

double DeviceTimer::TakeHostSeconds() {
  const auto calls = static_cast<double>(std::exchange(host_calls_, 0));
  return std::exchange(host_time_, {}).count() / std::max(calls, 1.0);
}

}  // namespace peakgate
