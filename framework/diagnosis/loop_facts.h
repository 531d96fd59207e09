#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "diagnosis/profiling/symbol_file.h"
#include "peakgate/machine.h"

namespace peakgate {

// Of one iteration, with what it calls.
struct InstructionMix {
  double instructions = 0;
  double loads = 0;
  double stores = 0;
  double spills = 0;  // stores of vectors to the stack
  double branches = 0;
  double calls = 0;
  double scalar_float = 0;  // arithmetic
  double packed = 0;        // arithmetic, of floats or integers
  int vector_bits = 0;      // of most packed instructions; 0 for none
};

// The cycles that an iteration needs for each of these alone. They are estimates.
struct LoopCycles {
  double issue = 0;
  double loads = 0;
  double stores = 0;
  double arithmetic = 0;
  double streaming = 0;  // of its arrays, from where they lie
  double slow_units = 0;
  double chain = 0;
  double fast_chain = 0;  // if its slow instructions were like a multiply

  double Throughput() const { return std::max({issue, loads, stores, arithmetic, streaming}); }
  double All() const { return std::max({Throughput(), slow_units, chain}); }
};

// The instruction to which most of some trouble goes back.
struct Culprit {
  std::string name;  // "vdivps"
  std::optional<SourceLine> source;
};

// What the loop's addresses or branches make likely, and its samples bear out.
struct Stall {
  Culprit culprit;
  double count = 0;  // in an iteration
  double gain = 1;   // of the loop, without it
};

// The loop in which a workload spends most time.
struct LoopFacts {
  std::string function;
  bool is_own = false;
  std::optional<SourceLine> source;  // its first line
  int last_line = 0;
  double time_share = 0;
  InstructionMix mix;
  LoopCycles cycles;
  double data_bytes = 0;  // over which its reads and writes range
  Level level = Level::kL1;
  double lanes = 1;  // the elements of its arrays that a vector holds, if vectors could do its work

  Culprit slow;
  Culprit chain;
  bool chain_is_sum = false;
  bool chain_loads = false;  // it waits mostly for memory
  Stall cache_misses;
  double missed_bytes = 0;
  Level missed_level = Level::kL1;
  std::int64_t stride = 0;  // of the misses; 0 where they have none
  Stall branch_misses;
  Stall shared_lines;  // of all loops, and its gain of the whole workload
  bool shares_variable = false;
};

// All that is known of why a workload takes as long as it does.
struct GapFacts {
  std::vector<std::pair<std::string, double>> functions;  // and their shares, the largest first
  double asleep_share = 0;
  double kernel_share = 0;
  std::string bandwidth_probe;  // where that sets its roof
  std::optional<LoopFacts> loop;
  std::optional<double> roof_share;
  double page_faults = 0;  // in a call
  double fault_share = 0;  // of the time
  double flushed_speedup = 1;
};

}  // namespace peakgate
