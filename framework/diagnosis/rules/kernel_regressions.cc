#include <array>

#include "diagnosis/rules.h"

namespace peakgate {

Findings FindingsOfRegressions(const std::vector<KernelChange>& changes) {
  using Kind = KernelChange::Kind;
  constexpr std::array<std::pair<Kind, FindingId>, 5> kIds = {{
      {Kind::kBuiltForDebugging, FindingId::kUnoptimizedBuild},
      {Kind::kLostArchitecture, FindingId::kGpuArchMismatch},
      {Kind::kSpills, FindingId::kKernelSpills},
      {Kind::kArrayInMemory, FindingId::kKernelSpills},
      {Kind::kLostOccupancy, FindingId::kKernelOccupancy},
  }};
  Findings findings;
  for (const auto& row : kIds) {
    std::vector<KernelChange> own = changes;
    std::erase_if(own, [&](const KernelChange& change) { return change.kind != row.first; });
    if (own.empty()) continue;
    findings.push_back({.id = row.second,
                        .likelihood = likelihood::kDominant,
                        .cause = cause::ChangedKernels{std::move(own)}});
  }
  return findings;
}

}  // namespace peakgate
