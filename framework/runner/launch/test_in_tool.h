#pragma once

#include <string>
#include "store/project/project.h"

namespace peakgate {

// RunLaunch, for a suite whose program holds nothing of peakgate.
int RunTestInTool(const Suite& suite, ProjectCache& projects, const std::string& test);

}  // namespace peakgate
