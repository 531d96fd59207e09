// Stands in for a library into which nvcc has linked the static runtime. As there, the last error
// is the library's own, and cudaGetLastError is hidden.

#include <utility>

namespace {
thread_local int last_error = 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int cudaGetLastError() { return std::exchange(last_error, 0); }

extern "C" __attribute__((visibility("default"))) void StandInLeaveError(int error) {
  if (error != 0) last_error = error;
}
