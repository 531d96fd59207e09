#include "edit.h"
#include "workloads.h"

namespace accuracy {

// Never called. It nearly fills 64 bytes, so that a small addition also moves aligned code.
void UnrelatedLibraryCode() { asm volatile(".skip %c0" : : "i"(56 + kAddedLibraryBytes)); }

// Hidden from the workloads' compiler, so that every variant runs the same instructions.
Sizes EditedSizes() { return {kWorkPercent, kChaseBytes, kThreads, static_cast<Stalls>(kStalls)}; }

}  // namespace accuracy
