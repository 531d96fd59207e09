#pragma once

#include <cstddef>
#include <span>

#include "core/statistics/interval.h"

namespace peakgate {

// What one pair of processes showed, as log(new time / old time).
struct PairSample {
  double typical = 0;  // the median over its turns, which noise hardly moves
  double total = 0;    // of the summed times, less the waits for a CPU; it also holds the stalls
};

// The first calls of one pair of processes, in seconds.
struct FirstCalls {
  double old_side = 0;
  double new_side = 0;
};

enum class Change {
  kUnknown,
  kWithinTolerance,
  kSlower,
  kStalls,     // slower in total, through some calls or some processes
  kFirstCall,  // slower in that alone
  kImproved,
};

struct ChangeJudgement {
  Change change = Change::kUnknown;
  Interval ratio;  // new time / old time
  bool is_of_totals = false;
};

// The total is what is judged. The typical turn stands in for it while the two agree, since it is
// far steadier. A pure function of the pairs so far; there must be at least one. `assertions` are
// those of the whole run.
ChangeJudgement JudgeChange(std::span<const PairSample> pairs, double tolerance,
                            std::size_t first_test, bool last_chance, int assertions = 1);

// It gives kSlower from twice as slow and 1 ms more, or from the tolerance where that is larger.
ChangeJudgement JudgeFirstCalls(std::span<const FirstCalls> pairs, double tolerance,
                                std::size_t first_test, bool last_chance, int assertions = 1);
// Whether most of them do, however few there are.
bool LookSlower(std::span<const FirstCalls> pairs, double tolerance);

// Of the totals where they clearly differ from the typical turns, and otherwise of those.
Interval RatioOf(std::span<const PairSample> pairs);

// Whether the totals so far lie further from the typical turns than `margin`, or than is
// negligible.
bool MayStall(std::span<const PairSample> pairs, double margin);

// Whether new time / old time is a gain worth recording.
bool IsLargeGain(double ratio, double tolerance);

}  // namespace peakgate
