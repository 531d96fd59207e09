// The very source that nvcc and hipcc compile.

#include "emulated_gpu.h"
// Only after it.
#include "gpu/kernels.cu"
