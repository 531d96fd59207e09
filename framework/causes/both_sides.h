#pragma once

#include <optional>
#include <string>
#include "causes/explanation.h"
#include "causes/slower_functions.h"
#include "gate/assertion.h"

namespace peakgate {

// Below a finding that says what is wrong with the environment, and above a function's name.
inline constexpr double kBlameLikelihood = 0.85;

// The slowdown that is the code's.
struct CodeSlowdown {
  ChangeJudgement judgement;
  Seconds old_time{};
  // An old side that differs from the new in its code alone; unset where the usual one does.
  std::optional<Side> old_side;
  std::optional<double> ratio_as_built;  // where the judgement is over other layouts
};

CodeSlowdown SlowdownOf(const Comparison& comparison);

// Adds what is true of today's build and not of the old side and, where there is a slowdown of the
// code, the functions that gained it. Every such slowdown gets a cause.
void BlameTodaysBuild(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                      const Comparison& comparison, const std::optional<CodeSlowdown>& code,
                      const SourceChanges& changes, const Budget& budget);

// Lost threads and added sleep, which the pairs themselves show.
Findings FindChangedBehaviour(const Comparison& comparison);

}  // namespace peakgate
