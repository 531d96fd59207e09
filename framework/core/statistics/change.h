#pragma once

#include <cstddef>
#include <span>

#include "core/statistics/interval.h"

namespace peakgate {

// What one pair of processes showed, as log(new time / old time).
struct PairSample {
  double typical = 0;  // the median over its slices
  double total = 0;  // of the summed times, which also holds stalls that are too rare for a median
};

enum class Change { kUnknown, kWithinTolerance, kSlower, kStalls, kImproved };

struct ChangeJudgement {
  Change change = Change::kUnknown;
  Interval ratio;  // new time / old time
};

// A pure function of the pairs so far; there must be at least one. `assertions` are those of the
// whole run.
ChangeJudgement JudgeChange(std::span<const PairSample> pairs, double tolerance,
                            std::size_t first_test, bool last_chance, int assertions = 1);

// Whether the pair's summed times are further off than a tolerance allows them to be.
bool MayStall(const PairSample& pair, double tolerance);

// Whether new time / old time is a gain worth recording.
bool IsLargeGain(double ratio, double tolerance);

}  // namespace peakgate
