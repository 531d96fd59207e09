#include <array>

#include "diagnosis/rules.h"

namespace peakgate {

Findings FindNothing(const Facts& /*facts*/) { return {}; }

Findings Diagnose(const Facts& facts) {
#define PEAKGATE_FINDING_RULE(id, name, rule, ...) rule,
  constexpr std::array kRules = {PEAKGATE_FINDINGS(PEAKGATE_FINDING_RULE)};
#undef PEAKGATE_FINDING_RULE
  Findings findings;
  for (const auto rule : kRules) {
    for (Finding& finding : rule(facts)) findings.push_back(std::move(finding));
  }
  Rank(findings);
  return findings;
}

}  // namespace peakgate
