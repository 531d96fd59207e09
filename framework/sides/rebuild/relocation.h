#pragma once

#include "core/system/files.h"
#include "sides/rebuild/cmake_cache.h"
#include "sides/tree/checkout.h"

namespace peakgate {

// Today's options for another checkout. A path into the sources moves if that checkout has it, so
// a tracked toolchain file does and an untracked prefix does not. Whatever the build may write to
// always moves, so that it cannot overwrite today's files.
CacheVariables Relocate(CacheVariables options, const Checkout& today, const Checkout& other);

}  // namespace peakgate
