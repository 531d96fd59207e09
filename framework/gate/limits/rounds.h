#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/budget.h"
#include "base/clock.h"
#include "core/statistics/stopping_rule.h"

namespace peakgate {

// log(what was seen / what is allowed), turned so that above zero is a failure. Other work on the
// machine can leave a range.
struct Excess {
  double least = 0;
  double most = 0;
};

// Measures for about the given time.
using Round = std::function<Excess(Seconds)>;

struct Rounds {
  Decision decision = Decision::kUnknown;
  std::vector<double> values;  // the most of each of the last rounds, on which that rests
};

inline constexpr Seconds kShortRound{0.01};
inline constexpr Seconds kLongRound{0.25};

// Runs rounds in this process until the stopping rule decides or the budget ends. `least_round` is
// how long the shortest possible round takes. A verdict must hold over the whole range.
Rounds RunRounds(const Round& round, Seconds least_round, const Budget& budget);

}  // namespace peakgate
