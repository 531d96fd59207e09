#pragma once

#include <string>
#include <vector>

#include "core/settings/waivers.h"
#include "diagnosis/cause.h"

namespace peakgate {

enum class Severity {
  kNote,     // worth knowing, but often harmless or beyond the user's reach
  kSerious,  // it costs speed; `peakgate doctor` fails on it
};

// How surely a finding explains lost speed. It only orders findings.
namespace likelihood {
inline constexpr double kProven = 1.0;    // by an experiment, or it stops the work altogether
inline constexpr double kDominant = 0.9;  // costs several times over wherever it applies
inline constexpr double kLikely = 0.7;
inline constexpr double kPossible = 0.4;
inline constexpr double kRemote = 0.1;
}  // namespace likelihood

struct Finding {
  FindingId id = FindingId::kUnoptimizedBuild;
  Severity severity = Severity::kSerious;
  double likelihood = likelihood::kPossible;
  cause::Any cause;
  std::string waiver;  // the project's reason; empty unless it is waived
};

using Findings = std::vector<Finding>;

// Serious ones first, then the likeliest. A waiver does not move a finding: it is still the cause.
void Rank(Findings& findings);

void ApplyWaivers(const Waivers& waivers, Findings& findings);

// Whether any is serious and not waived.
bool AnyNeedsAction(const Findings& findings);

}  // namespace peakgate
