#pragma once

#include <sys/types.h>
#include <optional>
#include "core/system/files.h"

namespace peakgate {

// The memory of that process that no file stands behind. `root` is "/" but for tests.
std::optional<double> OwnBytesOf(pid_t process, const fs::path& root = "/");

// How many more copies of that process fit in the memory that the machine and the cgroup have
// left, up to two.
int CopiesThatFit(pid_t process, const fs::path& root = "/");
int CopiesOfBytesThatFit(double bytes, const fs::path& root = "/");

}  // namespace peakgate
