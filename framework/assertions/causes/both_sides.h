#pragma once

#include "assertions/causes/slower_functions.h"
#include "assertions/regression.h"

namespace peakgate {

// The slowdown that is the code's, and an old side that differs from the new in its code alone.
struct CodeSlowdown {
  ChangeJudgement judgement;
  Seconds old_time{};
  StartWorker start_old;  // unset where the baseline's own will do
};

// Traces the old worker and the new, one after the other. Returns what is true of today's build and
// not of the baseline, and the functions that gained the code's slowdown, if it has one.
Findings CompareSides(const Regression& regression, Workers& workers,
                      const ComparisonRequest& request, const std::optional<CodeSlowdown>& code,
                      const SourceChanges& changes, const Budget& budget);

}  // namespace peakgate
