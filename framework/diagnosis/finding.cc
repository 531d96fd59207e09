#include "diagnosis/finding.h"

#include <algorithm>
#include <utility>

namespace peakgate {

void Rank(Findings& findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::pair(a.severity, a.likelihood) > std::pair(b.severity, b.likelihood);
  });
}

void ApplyWaivers(const Waivers& waivers, Findings& findings) {
  for (Finding& finding : findings) {
    const auto waiver = waivers.find(finding.id);
    if (waiver != waivers.end()) finding.waiver = waiver->second;
  }
}

bool AnyNeedsAction(const Findings& findings) {
  return std::any_of(findings.begin(), findings.end(), [](const Finding& finding) {
    return finding.severity == Severity::kSerious && finding.waiver.empty();
  });
}

}  // namespace peakgate
