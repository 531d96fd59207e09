#include "gate/limits/gpu_roofs.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/system/text.h"
#include "machine/gpu/datasheet.h"
#include "machine/gpu/gpu_peaks.h"

namespace peakgate {
namespace {

void RequireKnownPeak(const GpuPeak& peak, const GpuAttributes& gpu) {
  if (peak.per_second > 0) return;
  if (peak.spec_key.empty()) {
    throw Error("Bytes(): a GPU has no {} peak; name L2, its memory or a link.", peak.kind);
  }
  throw Error(
      "The {} peak of {} is not known: {}. Give it in peakgate.json: \"gpus\": [{{\"match\": "
      "\"{}\", \"{}\": ...}}]",
      peak.kind, Describe(gpu), peak.source, Printable(gpu.architecture), peak.spec_key);
}

// Peaks add up, but for a link between two GPUs, which the slower end sets.
template <typename PeakOf>
RoofSource RoofOfAll(const std::vector<GpuDevice>& devices, bool slowest, const PeakOf& peak_of) {
  std::optional<GpuPeak> all;
  for (const GpuDevice& device : devices) {
    const GpuPeak peak = peak_of(device);
    RequireKnownPeak(peak, device.attributes);
    if (!all || (slowest && peak.per_second < all->per_second)) {
      all = peak;
    } else if (!slowest) {
      all->per_second += peak.per_second;
      all->headroom = std::max(all->headroom, peak.headroom);
    }
  }
  if (!all) throw Error("the workload has no GPU to take a peak from");
  if (devices.size() > 1 && !slowest) all->source += fmt::format(", over {} GPUs", devices.size());
  return {.probe = MakeFixedProbe(all->per_second, all->source),
          .kind = all->kind,
          .is_spec = true,
          .headroom = all->headroom};
}

RoofSource LevelRoof(const Description& description, const std::vector<GpuDevice>& devices,
                     const std::vector<GpuSpec>& specs, Level level) {
  RoofSource roof = RoofOfAll(devices, level == Level::kPeerLink, [&](const GpuDevice& device) {
    if (level != Level::kPeerLink) return BandwidthPeakOf(device, specs, level);
    return PeerLinkPeakOf(device, devices[&device == devices.data() ? 1 : 0], specs);
  });
  roof.work = *description.bytes;
  roof.unit = "B";
  return roof;
}

}  // namespace

RoofSource GpuComputeRoof(const Description& description, const std::vector<GpuDevice>& devices,
                          const std::vector<GpuSpec>& specs) {
  RequireFlops(description);
  RoofSource roof = RoofOfAll(devices, /*slowest=*/false, [&](const GpuDevice& device) {
    return FlopsPeakOf(device.attributes, specs, description.precision, description.unit);
  });
  roof.work = *description.flops;
  roof.unit = "FLOP";
  return roof;
}

RoofSource GpuBandwidthRoof(const Description& description, const std::vector<GpuDevice>& devices,
                            const std::vector<GpuSpec>& specs, double compute_seconds) {
  RequireBytes(description);
  if (description.level == Level::kPeerLink && devices.size() < 2) {
    throw Error("Bytes(): a peer link joins two GPUs; name both, with On({{from, to}}).");
  }
  if (description.level) return LevelRoof(description, devices, specs, *description.level);
  double cached = 0;
  for (const GpuDevice& device : devices) {
    cached += static_cast<double>(LastCacheBytes(device.attributes));
  }
  const double footprint = description.working_set_bytes.value_or(*description.bytes);
  if (description.cold_cache || footprint > cached) {
    return LevelRoof(description, devices, specs, Level::kMemory);
  }
  if (BandwidthPeakOf(devices.front(), specs, Level::kL2).per_second > 0) {
    return LevelRoof(description, devices, specs, Level::kL2);
  }
  // A cache is at least as fast as memory, so a compute roof below that is the lower one anyway.
  RoofSource memory = LevelRoof(description, devices, specs, Level::kMemory);
  if (memory.work / memory.probe->Run({}).peak <= compute_seconds) return memory;
  throw Error(
      "Its {} fit the GPU's cache of {}, so a comparison with the memory's bandwidth would look "
      "too good, and no datasheet gives the cache's. Make the data larger, add ColdCache(), or "
      "give l2_gb_per_s under \"gpus\" in peakgate.json.",
      FormatBytes(footprint), FormatBytes(cached));
}

}  // namespace peakgate
