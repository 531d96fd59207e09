#pragma once

namespace peakgate {

// OpenBLAS picks its kernel as it loads, and falls back to an old one on a CPU that it does not
// know. In that case this starts the program again with OPENBLAS_CORETYPE set, and does not return.
void RestartOnBestOpenBlasKernel(char** arguments);

}  // namespace peakgate
