#pragma once

#include <cstdint>

namespace peakgate {

// Where a function starts within each of these changes its speed.
inline constexpr std::uint64_t kCacheLineBytes = 64;
inline constexpr std::uint64_t kCodePageBytes = 4096;

}  // namespace peakgate
