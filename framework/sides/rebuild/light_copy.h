#pragma once

#include <vector>

#include "core/system/files.h"

namespace peakgate {

// Enough of a work tree for CMake to configure, and to write into without touching the original:
// small files are copied and large ones linked. Leaves out .git, build folders and `skipped`.
void MakeLightCopy(const fs::path& from, const fs::path& to, const std::vector<fs::path>& skipped);

}  // namespace peakgate
