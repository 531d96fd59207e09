#pragma once

#include <vector>

namespace peakgate {

// Logical CPUs by the operating system's numbers, ascending.
using CpuList = std::vector<int>;

CpuList ThreadAffinity();

// False when the kernel refuses.
bool SetThreadAffinity(const CpuList& cpus);

// The CPUs that this process was started with, even if its main thread has since been bound to
// one of them, as OpenMP does before main() under OMP_PROC_BIND. A child inherits its parent
// thread's affinity, so give it this one.
const CpuList& ProcessAffinity();

}  // namespace peakgate
