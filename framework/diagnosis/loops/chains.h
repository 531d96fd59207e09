#pragma once

#include "diagnosis/loops/patterns.h"

namespace peakgate {

struct ChainOptions {
  double miss_cycles = 0;  // that a load takes longer where it misses
  bool has_slow_instructions = true;
};

struct Chain {
  double cycles = 0;  // of all the loop's steps
  Events waits;       // the cycles that each instruction adds to it
};

// How long the loop would take on a core with any number of units, which looks as far ahead as a
// real one: each instruction waits only for its inputs.
Chain LongestChain(const LoopSteps& loop, const ChainOptions& options);

}  // namespace peakgate
