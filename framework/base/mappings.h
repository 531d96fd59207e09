#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace peakgate {

// Adds some empty mappings, for good. The kernel keeps a process's mappings in a tree, whose shape
// can change the cost of brk and mmap by a fifth. It follows from how the libraries were found, so
// left alone it would be a steady bias between two sides. It needs only the C library.
inline void AddRandomMappings(std::uint32_t random) {
  constexpr std::size_t kMost = 32;
  // Too large for a gap between two libraries, so that they lie next to the heap in the tree.
  constexpr std::size_t kBytes = 4 << 20;
  const auto page = static_cast<std::size_t>(::getpagesize());
  void* start = ::mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
  for (std::size_t i = 0; i < random % kMost; ++i)
    ::mprotect(static_cast<char*>(start) + i * page, page, i % 2 == 0 ? PROT_READ : PROT_WRITE);
}

}  // namespace peakgate
