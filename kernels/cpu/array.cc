#include "cpu/array.h"

#include <sys/mman.h>

#include <new>

namespace peakgate::kernels {

void* AllocateAligned(std::size_t bytes) {
  // Small pages fall on a cache's sets at random, so speed would differ from process to process.
  const bool huge = bytes >= (std::size_t{256} << 10);
  const std::size_t alignment = huge ? std::size_t{2} << 20 : 64;
  if (huge) bytes = (bytes + alignment - 1) / alignment * alignment;
  void* memory = nullptr;
  if (::posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  if (huge) ::madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace peakgate::kernels
