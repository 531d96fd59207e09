#pragma once

#include <optional>
#include <set>

#include "core/results/result.h"
#include "core/settings/settings.h"
#include "gate/evidence.h"

namespace peakgate {

// From evidence to a verdict. All pure.

struct Policy {
  std::set<FailOn> fail_on;
  bool strict = false;  // any skip fails
};

inline Policy PolicyOf(const Settings& settings) { return {settings.fail_on, settings.strict}; }

// It points into its evidence.
struct Judgement {
  Verdict measured = Verdict::kFail;  // before the policy
  Reason reason = Reason::kError;
  const BaselineEvidence* against = nullptr;
  const OldRun* run = nullptr;   // that decided
  bool is_not_replayed = false;  // there is a baseline, and it gave no comparison

  Verdict verdict = measured;
  std::optional<FailOn> failing_setting;  // that made it a failure; none for a strict skip
};

Judgement Decide(const Evidence& evidence, const Policy& policy);

// The parts of that, for those who gather the evidence.
Judgement DecideAgainst(const Evidence& evidence, const BaselineEvidence& against);
Judgement DecideComparison(const Comparison& comparison, int recorded_cores = 0);

// Whether it failed on an error, not on what was measured.
bool IsFault(const Judgement& judgement);

// Whether it is of something that both sides share. A new kernel or container comes with every
// runner image, and is too common to count.
bool IsOfDependency(const Difference& change);

// A thread or two of many may be idle by chance; a quarter of them are lost.
inline bool HasLostCores(int cores, int cores_before) { return cores <= 0.75 * cores_before; }

}  // namespace peakgate
