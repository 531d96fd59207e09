#pragma once

namespace peakgate {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailure = 1;  // a regression, or another failed verdict
inline constexpr int kExitError = 2;    // the command could not do its work
inline constexpr int kExitSkipped = 77;

}  // namespace peakgate
