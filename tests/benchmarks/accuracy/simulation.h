#pragma once

#include <cstddef>
#include <vector>

namespace peakgate::accuracy {

// The log ratios of the pairs that one test took, over several runs.
using PairPool = std::vector<double>;

// How many of so many runs fail, where each test draws its pairs from its pool, and the gate's own
// rule judges them at the default tolerance.
int SimulateFailedRuns(const std::vector<const PairPool*>& tests, int runs);

}  // namespace peakgate::accuracy
