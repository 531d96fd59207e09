#include "client/heap_placement.h"

#include <malloc.h>
#include <unistd.h>

#include <alloca.h>
#include <algorithm>
#include <cstdlib>
#include <limits>

#include "peakgate/do_not_optimize.h"

namespace peakgate {
namespace {

constexpr std::size_t kChunkOverhead = 8;
constexpr std::size_t kChunkStep = 16;
constexpr std::size_t kLeastChunk = 32;
constexpr std::size_t kLargestCachedChunk = 1040;
constexpr std::size_t kCachedPerSize = 7;
constexpr std::size_t kPageBytes = 4096;
// Larger than the usual hole, and below the size at which malloc turns to mmap.
constexpr std::size_t kLargeChunk = std::size_t{96} << 10;

// The blocks are never freed.
std::uintptr_t TakeChunk(std::size_t chunk_bytes) {
  static void* volatile block = nullptr;  // so that the compiler cannot drop the allocation
  block = std::malloc(chunk_bytes - kChunkOverhead);
  return reinterpret_cast<std::uintptr_t>(block);  // NOLINT(*-unix.Malloc)
}

std::uintptr_t HeapEnd() { return reinterpret_cast<std::uintptr_t>(::sbrk(0)); }

// Uses up the holes of that size or more, with at most `chunks_left`. The top of the heap lies
// above `top_start`.
void FillHoles(std::size_t chunk_bytes, std::uintptr_t top_start, int& chunks_left) {
  const std::size_t enough = chunk_bytes <= kLargestCachedChunk ? kCachedPerSize + 1 : 1;
  for (std::size_t from_top = 0; chunks_left > 0 && from_top < enough;) {
    from_top = TakeChunk(chunk_bytes) >= top_start ? from_top + 1 : 0;
    if (from_top == 0) --chunks_left;
  }
}

void FillSmallHoles(std::uintptr_t top_start, int chunks_left) {
  for (std::size_t size = kLargestCachedChunk; size >= kLeastChunk; size -= kChunkStep) {
    FillHoles(size, top_start, chunks_left);
  }
}

// Of glibc's heap; zero where another allocator serves malloc.
std::size_t BytesAtTop() {
#if __GLIBC_PREREQ(2, 33)
  return ::mallinfo2().keepcost;
#else
  return static_cast<std::size_t>(::mallinfo().keepcost);
#endif
}

void FillRunsAtRandom(unsigned seed) {
  constexpr std::size_t kLargestInRuns = 16 << 10;
  for (std::size_t size = kChunkStep; size <= kLargestInRuns;
       size += std::max(kChunkStep, size / 8)) {
    const std::size_t most = std::max<std::size_t>(8, kPageBytes / size);
    for (std::size_t count = ::rand_r(&seed) % most; count > 0; --count) {
      TakeChunk(size + kChunkOverhead);
    }
  }
}

}  // namespace

void PlaceHeap(std::uint32_t offset) {
  constexpr int kMostChunks = 1 << 16;
  const std::uintptr_t top_start = TakeChunk(kLargeChunk);
  if (top_start > HeapEnd()) return;  // another allocator
  FillSmallHoles(top_start, kMostChunks);
  const std::uintptr_t next = TakeChunk(kLeastChunk) + kLeastChunk;
  TakeChunk(kPageBytes + (offset / kChunkStep * kChunkStep - next) % kPageBytes);
}

void SettleHeap(std::uint32_t layout) {
  // More holes than these are the set-up's own, and the program would meet them too.
  constexpr int kMostChunks = 1024;
  // A large request also merges the small chunks that were freed.
  if (TakeChunk(kLargeChunk) > HeapEnd() || BytesAtTop() == 0) return FillRunsAtRandom(layout);
  const std::uintptr_t top_start = HeapEnd() - BytesAtTop();
  int chunks_left = std::numeric_limits<int>::max();
  FillHoles(kLargeChunk, top_start, chunks_left);
  chunks_left = kMostChunks;
  for (std::size_t size = kLargeChunk / 2; size > kLargestCachedChunk; size /= 2) {
    FillHoles(size, top_start, chunks_left);
  }
  FillSmallHoles(top_start, chunks_left);
  // The top ends with a page, so its size also places the next block.
  const std::size_t wanted = kPageBytes + layout % kLargeChunk / kChunkStep * kChunkStep;
  if (BytesAtTop() < wanted + kLeastChunk) TakeChunk(BytesAtTop() + kPageBytes);
  if (BytesAtTop() >= wanted + kLeastChunk) TakeChunk(BytesAtTop() - wanted);
}

__attribute__((noinline)) void RunAtStackOffset(std::uint32_t layout,
                                                const std::function<void()>& work) {
  constexpr std::uintptr_t kStackPageBytes = 4096;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  DoNotOptimize(alloca((here - (layout >> 20)) % kStackPageBytes + 1));
  work();
}

}  // namespace peakgate
