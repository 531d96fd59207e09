#pragma once

#include "core/system/files.h"
#include "machine/gpu/gpu_facts.h"

namespace peakgate {

// Writes sys/, proc/ and dev/ below `root` as Linux would show these GPUs, at rest or under load.
// Card i's gpu_busy_percent is a link to `busy<i>` beside the root.
void WriteSysfsTree(const fs::path& root, const GpuFacts& facts, bool under_load);

}  // namespace peakgate
