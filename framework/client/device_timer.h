#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/clock.h"
#include "client/runtime_devices.h"
#include "protocol/workload.h"

namespace peakgate {

// Times a workload on its GPUs: by events on its stream, or else by the wall clock until all of
// them have finished. Every member throws GpuError for what the runtime reports, however late.
class DeviceTimer {
 public:
  // The description must outlive the timer. Throws GpuUnavailable.
  DeviceTimer(const Description& description, Clock& clock);

  // Reset and ColdCache.
  void Prepare();
  // Seconds for all the calls. The GPUs are idle before and after.
  double Time(const internal::Loop& loop, std::uint64_t calls);

  // The host's mean time for a call on a stream, since this was last asked; 0 where not known.
  double TakeHostSeconds();
  // How long the GPUs worked on after the stream had finished, in the last call of Time.
  Seconds beyond_stream() const { return beyond_stream_; }

 private:
  using Owned = std::unique_ptr<void, std::function<void(void*)>>;

  RuntimeDevice& first() const { return *devices_.front(); }
  static void Select(const RuntimeDevice& device);
  Owned MakeEvent() const;
  void FlushCache(std::size_t i);
  void Run(const internal::Loop& loop, std::uint64_t calls) const;
  void Synchronize() const;
  void CheckLibraries() const;
  double TimeByClock(const internal::Loop& loop, std::uint64_t calls) const;
  double TimeOnStream(const internal::Loop& loop, std::uint64_t calls);
  void NoteGate(bool held, std::uint64_t calls);

  const Description* description_;
  Clock* clock_;
  std::vector<RuntimeDevice*> devices_;
  std::vector<Owned> flush_buffers_;
  Owned start_;
  Owned stop_;
  std::uint64_t gated_calls_ = 64;  // behind one gate; 0 for a body that no gate can hold
  int gates_lost_ = 0;              // in a row
  Seconds beyond_stream_{};
  Seconds host_time_{};
  std::uint64_t host_calls_ = 0;
};

}  // namespace peakgate
