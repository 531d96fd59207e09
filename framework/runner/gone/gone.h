#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "store/project/project.h"
#include "store/recording/capture.h"

namespace peakgate {

// Whether RunGone has anything to look at.
bool MayHaveGoneTests(const Project& project, const std::map<std::string, Baseline>& baselines,
                      const std::set<std::string>& tests);

// Adds those of the keys that are really gone, and not just in need of other hardware.
void AcceptRemovals(const Suite& suite, const std::vector<std::string>& keys, Capture& capture);

// Finds the workloads whose tests were deleted or disabled, and returns an exit status.
int JudgeGoneTests(const Suite& suite);
// The same as an entry of ctest.
int RunGone(const fs::path& suite_file);

}  // namespace peakgate
