#include <algorithm>

#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "diagnosis/rules.h"
#include "machine/gpu/datasheet.h"

namespace peakgate {
namespace {

// Below this utilisation, a healthy GPU may lower its clocks.
constexpr double kBusyUtilization = 0.5;

// A survey puts no load on a GPU, but may meet someone else's. Null at idle.
const GpuState* StateUnderLoad(const GpuDevice& device) {
  if (device.under_load) return &*device.under_load;
  const bool surveyed = !device.index;
  return surveyed && device.before.utilization >= 0.9 ? &device.before : nullptr;
}

// 1 where either is unknown.
double ShareOfSpec(std::optional<double> value, std::optional<double> spec) {
  return value && spec && *value > 0 && *spec > 0 ? *value / *spec : 1;
}

bool HasLoweredPowerLimit(const GpuState& state) {
  return ShareOfSpec(state.power_limit_watts, state.default_power_limit_watts) < 0.95;
}

bool IsHeldAtLowLevel(const GpuState& state) {
  return MatchesFilter(state.performance_level, "low:profile_min*");
}

std::optional<Finding> JudgeClocksUnderLoad(const GpuState& state, const GpuAttributes& gpu) {
  const auto has = [&](Throttle throttle) { return state.throttles.contains(throttle); };
  const bool forced = has(Throttle::kThermal) || has(Throttle::kHardwareSlowdown) ||
                      has(Throttle::kPowerBrake) || IsHeldAtLowLevel(state) ||
                      (has(Throttle::kPowerCap) && HasLoweredPowerLimit(state));
  if (!forced && state.utilization.value_or(1) < kBusyUtilization) return std::nullopt;
  const double core = ShareOfSpec(state.clock_mhz, state.max_clock_mhz);
  const double memory = ShareOfSpec(state.memory_clock_mhz, state.max_memory_clock_mhz);
  // The highest clock is a boost that few cards hold, and a GeForce computes with its memory a step
  // below the top. A small card at its default power limit is healthy at any clock.
  const bool core_low = core < (forced ? 0.9 : 0.7);
  const bool memory_low = memory < 0.85;
  if (!core_low && !memory_low) return std::nullopt;
  const bool by_design = !forced && !memory_low && has(Throttle::kPowerCap);
  return Finding{.id = FindingId::kGpuThrottled,
                 .severity = by_design ? Severity::kNote : Severity::kSerious,
                 .likelihood = by_design ? likelihood::kPossible : likelihood::kDominant,
                 .cause = cause::LowClocks{cause::LowClocks::When::kUnderLoad, gpu, state,
                                           HasLoweredPowerLimit(state), core_low, memory_low}};
}

// Settings that will hold its clocks down once it has work.
std::optional<Finding> JudgeClocksAtIdle(const GpuState& state, const GpuAttributes& gpu) {
  using When = cause::LowClocks::When;
  const bool certain = IsHeldAtLowLevel(state) || state.throttles.contains(Throttle::kThermal) ||
                       state.throttles.contains(Throttle::kPowerBrake);
  if (!certain && !HasLoweredPowerLimit(state)) return std::nullopt;
  return Finding{.id = FindingId::kGpuThrottled,
                 .severity = certain ? Severity::kSerious : Severity::kNote,
                 .cause = cause::LowClocks{certain ? When::kSurelyLater : When::kMaybeLater, gpu,
                                           state, HasLoweredPowerLimit(state)}};
}

bool IsBelow(const PcieLink& link, const PcieLink& best) {
  return (link.generation > 0 && link.generation < best.generation) ||
         (link.width > 0 && link.width < best.width);
}

std::optional<Finding> JudgeLink(const GpuDevice& device) {
  const GpuState* loaded = StateUnderLoad(device);
  const GpuState& state = loaded == nullptr ? device.before : *loaded;
  if (loaded != nullptr && IsBelow(state.link, state.max_link)) {
    return Finding{.id = FindingId::kPcieDegraded,
                   .likelihood = likelihood::kLikely,
                   .cause = cause::SlowLink{device.attributes, state}};
  }
  if (!IsBelow(state.max_link, state.card_max_link)) return std::nullopt;
  return Finding{
      .id = FindingId::kPcieDegraded,
      .severity = Severity::kNote,
      .likelihood = likelihood::kRemote,
      .cause = cause::SlowLink{.gpu = device.attributes, .state = state, .is_of_slot = true}};
}

}  // namespace

Findings FindGpuThrottled(const Facts& facts) {
  Findings findings;
  for (const GpuDevice& device : facts.gpus.devices) {
    if (!device.hidden_by.empty()) continue;
    const GpuState* loaded = StateUnderLoad(device);
    const auto finding = loaded == nullptr ? JudgeClocksAtIdle(device.before, device.attributes)
                                           : JudgeClocksUnderLoad(*loaded, device.attributes);
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

Findings FindPcieDegraded(const Facts& facts) {
  Findings findings;
  for (const GpuDevice& device : facts.gpus.devices) {
    if (!device.hidden_by.empty() || SharesHostMemory(device.attributes)) continue;
    if (const auto finding = JudgeLink(device)) findings.push_back(*finding);
  }
  return findings;
}

Findings FindHostBound(const Facts& facts) {
  if (!facts.gpus.host) return {};
  const HostLoad& host = *facts.gpus.host;
  const double busy = std::min<double>(std::max(host.busy_cores, host.process_cores),
                                       std::max(host.usable_cores, 1));
  // A thread that waits for the GPU spins, so one busy core proves nothing.
  const bool saturated = busy >= std::max(1.5, 0.85 * host.usable_cores);
  if (!saturated && host.process_cores < 0.85) return {};
  for (const GpuDevice& device : facts.gpus.devices) {
    const double share = device.under_load ? device.under_load->utilization.value_or(1) : 1;
    if (share >= kBusyUtilization) continue;
    const bool own_load = host.process_cores >= 0.5 * busy;
    return {
        {.id = FindingId::kHostBound,
         .severity = saturated ? Severity::kSerious : Severity::kNote,
         .likelihood = saturated ? likelihood::kDominant : likelihood::kPossible,
         .cause = cause::IdleGpu{device.attributes, share, saturated ? busy : host.process_cores,
                                 host.usable_cores, saturated && !own_load}}};
  }
  return {};
}

}  // namespace peakgate
