#pragma once

#include <cstdint>
#include <map>

#include "diagnosis/loops/loop_steps.h"

// What the addresses and the branches of a loop show. Counts are over all of its bursts.
namespace peakgate {

// How often something befell each instruction, by its address.
using Events = std::map<std::uint64_t, double>;
double SumOf(const Events& events);

struct Accesses {
  double bytes = 0;            // over which they range
  double streamed_lines = 0;   // new cache lines that follow others, as a prefetcher likes them
  Events misses;               // other new ones
  double missed_bytes = 0;     // over which those range
  std::int64_t stride = 0;     // of most misses; 0 where they have none
  double pass_iterations = 0;  // that it takes to walk its longest array
  int element_bytes = 0;       // of the arrays that it walks element by element; 0 for none
  bool looks_up = false;       // it also jumps around in its data
};

// Also marks the steps that miss.
Accesses StudyAccesses(LoopSteps& loop);

// Of the best of several simple predictors, for each branch.
Events GuessBranchMisses(const LoopSteps& loop);

struct SharedLines {
  Events accesses;
  bool same_bytes = false;  // the threads use one variable, and not just one cache line
};

// The cache lines that one thread keeps writing while another keeps using them, in any loop.
SharedLines FindSharedLines(const LoopSteps& loop);

}  // namespace peakgate
