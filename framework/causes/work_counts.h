#pragma once

#include <string>
#include "subjects/subject.h"

namespace peakgate {

// Tells more work from the same work done more slowly, and gives the counts that show it. Empty
// where nothing was counted on both sides. `slowdown` is new time / old time.
std::string DescribeWork(const WorkCounts& before, const WorkCounts& after, double slowdown);

}  // namespace peakgate
