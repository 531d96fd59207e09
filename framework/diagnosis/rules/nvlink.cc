#include <algorithm>

#include "core/system/text.h"
#include "diagnosis/rules.h"

namespace peakgate {

// A PCIe card has links that lead nowhere until a bridge is fitted, and MIG switches them off. Some
// boards and virtual machines leave a part unused, so only a twin with more of them proves a fault.
Findings FindNvlinkDown(const Facts& facts) {
  Findings findings;
  for (const GpuDevice& device : facts.gpus.devices) {
    const GpuState& state = device.before;
    const std::ptrdiff_t active = std::ssize(state.nvlink_ends);
    if (!device.hidden_by.empty() || state.mig || active >= state.nvlinks) continue;
    int twins = 0;
    std::ptrdiff_t most = 0;
    for (const GpuDevice& other : facts.gpus.devices) {
      if (&other == &device || other.attributes.name != device.attributes.name) continue;
      ++twins;
      most = std::max(most, std::ssize(other.before.nvlink_ends));
    }
    const bool is_module =
        MatchesFilter(device.attributes.name, "*SXM*:*HBM3*:*H200:*B200*:*B300*");
    if (active == 0 && (!is_module || twins == 0)) continue;
    const bool is_fault = is_module && most > active;
    findings.push_back(
        {.id = FindingId::kNvlinkDown,
         .severity = is_fault ? Severity::kSerious : Severity::kNote,
         .likelihood = is_fault ? likelihood::kLikely : likelihood::kPossible,
         .cause = cause::NvlinksDown{device, is_fault ? std::optional(most) : std::nullopt}});
  }
  return findings;
}

}  // namespace peakgate
