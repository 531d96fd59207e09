#pragma once

#include <optional>
#include <string>

#include "peakgate/internal/gpu_runtime.h"

// By default nvcc links a copy of the CUDA runtime into each shared library. Each copy keeps its
// own last error, which is the only trace of a launch that failed.
namespace peakgate {

struct LibraryError {
  std::string library;
  internal::GpuStatus status = 0;
};

// One that this thread's calls left in a loaded library. All of them are then forgotten. A stripped
// library cannot be asked.
std::optional<LibraryError> TakeLibraryError();

}  // namespace peakgate
