#pragma once

namespace peakgate {

// The variables that steer the preloaded library.

// "NAME=value", which then holds even where a script sets that variable itself.
inline constexpr const char* kForcedVariable = "PEAKGATE_INTERNAL_FORCED";
// Has it tell the tracer which variables are read, since that takes no system call.
inline constexpr const char* kMarkVariablesVariable = "PEAKGATE_INTERNAL_MARK_VARIABLES";

}  // namespace peakgate
