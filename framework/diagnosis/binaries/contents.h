#pragma once

#include "diagnosis/binaries/module_facts.h"
#include "elf/elf_file.h"

namespace peakgate {

// Sets what a module's symbols and name tell: instrumentation, a BLAS (without its kernel), an
// OpenMP runtime, and its part in CUDA or HIP. `path` and `origin` must be set.
void RecognizeContents(const ElfFile& file, ModuleFacts& module);

}  // namespace peakgate
