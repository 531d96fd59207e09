#pragma once

#include <vector>

#include "plan.h"
#include "system/files.h"

// One JSON object a line, so that a run that is interrupted can still be summarized.
namespace peakgate::accuracy {

void AppendTrial(const fs::path& file, const Trial& trial);
std::vector<Trial> ReadTrials(const fs::path& file);

}  // namespace peakgate::accuracy
