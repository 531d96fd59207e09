#pragma once

#include <string>
#include <vector>

#include "core/results/result.h"
#include "store/project/project.h"
#include "store/recording/capture.h"

namespace peakgate {

// The results of one test of a suite whose program holds nothing of peakgate.
std::vector<Result> RunTestInTool(const Suite& suite, ProjectCache& projects,
                                  const std::string& test, Capture& capture);

}  // namespace peakgate
