#pragma once

#include <vector>
#include "gate/assertion.h"

namespace peakgate {

// Gives the assertion its devices, their facts and their fingerprint, and starts to watch them.
// Throws GpuUnavailable.
void BeginGpuUse(Assertion& assertion, const std::vector<Gpu>& gpus);

// The project's libraries that hold a CUDA runtime of their own and are stripped. The test program
// cannot ask those whether a launch has failed. None where the driver is not loaded.
std::vector<fs::path> StrippedRuntimes(const Suite& suite, const LoadedLibraries& libraries);

// Completes the facts.
void EndGpuUse(Assertion& assertion);

}  // namespace peakgate
