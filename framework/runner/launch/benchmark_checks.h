#pragma once

#include <string>
#include <vector>
#include "core/results/result.h"
#include "store/project/project.h"

namespace peakgate::gbench {

// The results of one test of a suite of peakgate_add_benchmarks.
std::vector<Result> JudgeBenchmark(const Suite& suite, ProjectCache& projects,
                                   const std::string& test);

}  // namespace peakgate::gbench
