#pragma once

#include <string>

#include "core/system/files.h"

namespace peakgate {

// A hash of what is loaded, less the build id. So debug information and symbols do not count. For
// any other file, it is the hash of all its bytes.
std::string HashLoadedCode(const fs::path& path);

}  // namespace peakgate
