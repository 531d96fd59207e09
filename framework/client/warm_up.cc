#include "client/warm_up.h"

#include "base/error.h"
#include "base/strings.h"
#include "client/device_timer.h"
#include "client/pending_work.h"

namespace peakgate {
namespace {

constexpr Seconds kWarmUpWindow{0.012};

// Whether much of its work runs on, outside the stream that it declares.
bool OutlastsItsStream(Sampler& sampler, const Profile& profile) {
  if (!sampler.description().stream) return false;
  const DeviceTimer& timer = *sampler.device_timer();
  const Seconds asking = Seconds(100e-6) * sampler.description().gpus->size();
  const std::uint64_t calls = sampler.Prepares() ? 1 : CallsFor(Seconds(0.002), profile.cost);
  // Stray work shows every time, and a busy host does not.
  for (int trial = 0; trial < 5; ++trial) {
    const Seconds on_stream(trial == 0 && profile.cost > Seconds(0.1)
                                ? profile.time.count()
                                : sampler.MeanOf(calls) * static_cast<double>(calls));
    if (timer.beyond_stream() < asking + on_stream / 4) return false;
  }
  return true;
}

Profile WarmUpOnDevice(Sampler& sampler) {
  Profile profile = ProfileWorkload(sampler, {kWarmUpWindow});
  const bool on_stream = sampler.description().stream.has_value();
  if (OutlastsItsStream(sampler, profile) || (profile.does_nothing && on_stream)) {
    throw BasicError(Printf(
        "%s, so its time would not be seen. Launch all of it on that stream, or leave Stream() out "
        "to time the whole GPU.",
        profile.does_nothing ? "A call puts no work on the workload's Stream()"
                             : "Some of a call's work runs outside the workload's Stream()"));
  }
  if (profile.does_nothing) {
    throw BasicError("A call launches nothing: it is as fast as an empty one.");
  }
  return profile;
}

void RefusePendingGpuWork(Sampler& sampler) {
  const auto call = [&](std::uint64_t calls) {
    if (!sampler.Prepares()) return static_cast<void>(sampler.MeanOf(calls));
    sampler.Prepare();
    WaitForGpusInUse();
    sampler.Time(sampler.description().body, 1);
  };
  if (sampler.description().host_only || !LeavesGpuWorkPending(call, sampler.clock())) return;
  throw BasicError(
      "A call returns while its GPU work is still pending, so only the launch would be timed. Add "
      "On(peakgate::Gpu(0)) to time the GPU's work, or HostOnly() if the launch is what you mean.");
}

}  // namespace

Profile WarmUpLonger(Sampler& sampler) {
  constexpr Seconds kLongWindow{0.3};
  return ProfileWorkload(sampler, {kLongWindow, kLongWindow});
}

Profile WarmUp(Sampler& sampler, Seconds time_left) {
  if (sampler.device_timer() != nullptr) return WarmUpOnDevice(sampler);
  // First, since a warm-up would queue thousands of kernels.
  const bool was_in_use = IsAnyGpuInUse();
  RefusePendingGpuWork(sampler);
  const int busy_before = WaitForOtherThreads();
  Profile profile = ProfileWorkload(sampler, {kWarmUpWindow, time_left / 2, kWindowForOneThread});
  if (!was_in_use) RefusePendingGpuWork(sampler);  // its own first call may have made the context
  if (profile.does_nothing) {
    throw BasicError(Printf(
        "A call takes %s, no more than an empty one: the work was optimised away%s. Return the "
        "result from the body, and pass constant inputs through peakgate::DoNotOptimize.",
        FormatSeconds(profile.time.count()).c_str(),
        sampler.description().reset ? ", or is too short to time call by call" : ""));
  }
  if (const std::optional<int> declared = sampler.description().threads) {
    // By load, which noise can only lower, and less the threads that were busy anyway.
    const auto exceeds = [&] { return profile.use.load - busy_before > *declared * 1.05 + 0.25; };
    if (exceeds()) profile = WarmUpLonger(sampler);
    if (exceeds()) {
      throw BasicError(Printf(
          "It uses more cores than declared: %.1f were busy, and Threads(%d) says %d. Correct "
          "Threads(), or limit the library (OMP_NUM_THREADS, OPENBLAS_NUM_THREADS).",
          profile.use.load, *declared, *declared));
    }
  }
  return profile;
}

}  // namespace peakgate
