#pragma once

#include "gate/evidence.h"
#include "subjects/google_benchmark/benchmark_file.h"

namespace peakgate::gbench {

// Of two results files, where neither side can be run.
FileComparison CompareFiles(Benchmark old_side, Benchmark new_side, double tolerance);

}  // namespace peakgate::gbench
