#pragma once

#include <string>
#include <vector>

#include "plan.h"

namespace peakgate::accuracy {

// Markdown: the targets, the rivals, each workload, and the size of each slowdown.
std::string FormatTables(const std::vector<Trial>& trials);

}  // namespace peakgate::accuracy
