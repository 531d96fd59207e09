#pragma once

namespace peakgate {

// A traced program tells the tracer something by asking whether one of these paths exists.

// A worker's set-up has ended.
inline constexpr const char* kWorkloadMark = "/proc/peakgate-workload-starts";
// It reads the variable whose name follows.
inline constexpr const char* kVariableMark = "/proc/peakgate-variable/";

}  // namespace peakgate
