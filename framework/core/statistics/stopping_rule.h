#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/statistics/interval.h"

namespace peakgate {

enum class Decision { kUnknown, kWithin, kBeyond };

struct StoppingRule {
  double limit = 0;            // larger values are worse
  std::size_t first_test = 5;  // values before the first interim test
  std::size_t first_confirming_test = 3;
  int assertions = 1;  // in the whole run, which share kRunErrorRate
  Centre centre = Centre::kTrimmedMean;
};

// The chance, over all interim tests together, that one stage puts the true value on the wrong side
// when it lies exactly at the limit. kBeyond takes two stages, so its chance is at most the square.
inline constexpr double kStageErrorRate = 0.05;
// The chance that any assertion of a run is wrongly kBeyond, even if all lie exactly at their
// limits. The second stage is as much stricter as that takes.
inline constexpr double kRunErrorRate = 0.01;

// Whether the centre of independent `values` lies beyond the limit. Call it after each new value:
// the interim tests follow a fixed schedule and share the error rate, so testing often costs
// nothing. kBeyond needs a second stage of fresh values to agree, and kWithin rests on all of them.
// `last_chance` adds one test of all the values, for when no more will come.
Decision Decide(std::span<const double> values, const StoppingRule& rule, bool last_chance);

// How many values it takes to decide, 95 times in 100, where they are normal and their centre lies
// that many standard deviations beyond the limit; negative is within. Nothing past `most`.
std::optional<std::size_t> ValuesToDecide(double deviations, const StoppingRule& rule,
                                          std::size_t most);

}  // namespace peakgate
