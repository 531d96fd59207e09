#pragma once

namespace peakgate {

// Pushes everything out of the calling core's caches, or out of those of every usable core.
void EvictCaches(bool on_every_core);

}  // namespace peakgate
