#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <random>

#include "subjects/gtest/turns.h"
#include "subjects/subject.h"

// What one side shows without a partner, and short pairs would miss.
namespace peakgate {

struct LookPlan {
  LongerLook look;
  std::function<std::unique_ptr<Worker>(std::optional<int> cpu)> start;
  std::optional<TurnPlan> turns;  // where the pairs have shown them
  bool may_run_twice = false;     // side by side
  std::size_t processes = 1;      // to meet
  std::optional<int> cpu;         // that all take their turns on
  std::optional<int> spare_cpu;   // where the long run can be made meanwhile
};

struct LookOutcome {
  TurnPlan turns;
  std::uint64_t calls = 0;  // of the long run
  bool has_stalls = false;  // that add more than the look's room
  bool has_grown = false;   // its last calls were slower than its first
  bool has_odd_process = false;
};

// Runs one process for kLongRun and kLongRunCalls, and the others briefly, as far as the look's
// time allows.
LookOutcome LookAtSide(const LookPlan& plan, Clock& clock, std::mt19937& random);

}  // namespace peakgate
