#pragma once

#include <functional>
#include <memory>
#include <random>

#include "subjects/gtest/turns.h"
#include "subjects/subject.h"

// What one side shows without a partner, and short pairs would miss.
namespace peakgate {

struct LongRun {
  std::uint64_t calls = 0;
  bool has_stalls = false;  // that add more than the look's room
  bool has_grown = false;   // its last calls were slower than its first
};

// For kLongRun and kLongRunCalls, as far as the look's time allows.
LongRun RunLong(Worker& worker, const TurnPlan& plan, const LongerLook& look, Clock& clock);

// Sets fresh processes against one that has made a long run, until one clearly differs. Returns the
// logarithm of its time over the aged one's, or 0.
double FindOddProcess(Worker& aged, const std::function<std::unique_ptr<Worker>()>& start,
                      std::size_t count, const TurnPlan& plan, const LongerLook& look, Clock& clock,
                      std::mt19937& random);

}  // namespace peakgate
