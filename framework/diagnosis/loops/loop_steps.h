#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "diagnosis/loops/operation.h"
#include "observe/profiler/stepper.h"

namespace peakgate {

// One instruction that ran. Addresses are as in the process.
struct LoopStep {
  std::uint64_t address = 0;
  const Operation* operation = nullptr;
  std::uint64_t next = 0;  // the address of the one after it; 0 where unknown
  std::uint64_t data = 0;  // that it read or wrote; 0 for none
  bool is_on_stack = false;
  bool is_in_loop = false;  // or in what that calls
  bool misses = false;      // its data is new to the burst, and follows no other
};

struct LoopBurst {
  const Bursts::Burst* source = nullptr;
  std::vector<LoopStep> steps;
};

// The loop in which most bursts begin, and those bursts.
struct LoopSteps {
  std::uint64_t first = 0;  // its first and last instruction
  std::uint64_t last = 0;
  std::map<std::uint64_t, Operation> operations;
  std::vector<LoopBurst> bursts;
  std::vector<LoopBurst> all_bursts;  // also those of other loops
  double burst_share = 0;
  double iterations = 0;

  template <typename Visit>
  void ForEachInLoop(const Visit& visit) const {
    for (const LoopBurst& burst : bursts) {
      for (const LoopStep& step : burst.steps) {
        if (step.is_in_loop) visit(step);
      }
    }
  }
};

// Nothing where too few begin in any one loop.
std::optional<LoopSteps> FindHotLoop(const Bursts& bursts);

}  // namespace peakgate
