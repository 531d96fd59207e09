#include "counted.h"

#include <malloc.h>
#include <sys/mman.h>
#include <array>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <thread>

#ifndef WORSE
#define WORSE 0
#endif

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
__attribute__((weak)) void* mi_malloc(std::size_t);
__attribute__((weak)) void mi_free(void*);
__attribute__((weak)) void* scalable_malloc(std::size_t);
__attribute__((weak)) void scalable_free(void*);
__attribute__((weak)) void sdallocx(void*, std::size_t, int);
}
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr std::uint64_t kWorse = WORSE;
constexpr std::size_t kMebibyte = 1 << 20;

char* MapMemory(std::size_t bytes, int access = PROT_READ | PROT_WRITE, int kind = 0) {
  return static_cast<char*>(
      ::mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | kind, -1, 0));
}

template <typename T>
T* Kept(T* block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

__attribute__((always_inline)) inline std::uint64_t Spin(std::uint64_t steps) {
  std::uint64_t x = 1;
  for (std::uint64_t i = 0; i < steps; ++i) {
    x = x * 3 + 1;
    asm volatile("" : "+r"(x));
  }
  return x;
}

__attribute__((noinline)) std::uint64_t Epilogue() { return Spin(1000 + 202 * kWorse); }

}  // namespace

void AllocateInEveryWay() {
  struct alignas(128) Wide {
    std::array<char, 128> bytes;
  };
  void* block = Kept(std::realloc(Kept(std::malloc(10)), 100));
  std::free(Kept(::reallocarray(block, 10, 100)));
  std::free(Kept(std::calloc(2, 4)));
  if (::posix_memalign(&block, 64, 64) == 0) std::free(Kept(block));
  std::free(Kept(std::aligned_alloc(64, 64)));
  std::free(Kept(::memalign(64, 64)));
  std::free(Kept(::strdup("abc")));
  delete Kept(new std::int32_t);
  delete[] Kept(new (std::nothrow) std::int32_t[4]);
  delete Kept(new Wide);
}

void AllocateInAnotherThread() {
  struct Helper {
    std::mutex mutex;
    std::condition_variable changed;
    bool has_work = false;
  };
  static Helper* const kHelper = [] {
    auto* helper = new Helper;
    std::thread([helper] {
      std::unique_lock<std::mutex> lock(helper->mutex);
      while (true) {
        helper->changed.wait(lock, [helper] { return helper->has_work; });
        AllocateInEveryWay();
        helper->has_work = false;
        helper->changed.notify_all();
      }
    }).detach();
    return helper;
  }();
  std::unique_lock<std::mutex> lock(kHelper->mutex);
  kHelper->has_work = true;
  kHelper->changed.notify_all();
  kHelper->changed.wait(lock, [] { return !kHelper->has_work; });
}

void AllocateIfWorse() {
  static int calls = 0;
  if (++calls % 16 == 0 && kWorse > 0) Kept(std::make_unique<int>().get());
}

void HoldMemory() {
  constexpr std::size_t kBytes = (4 + kWorse) << 20;
  for (int round = 0; round < 3; ++round) {
    void* heap = Kept(std::malloc(kBytes));
    void* mapped =
        ::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ::munmap(mapped, kBytes);
    std::free(heap);
  }
}

void AllocateByOwnNames() {
  void* first = Kept((mi_malloc != nullptr ? mi_malloc : std::malloc)(kMebibyte));
  void* second = Kept((scalable_malloc != nullptr ? scalable_malloc : std::malloc)(kMebibyte));
  void* third = Kept(std::malloc(kMebibyte));
  (mi_free != nullptr ? mi_free : std::free)(first);
  (scalable_free != nullptr ? scalable_free : std::free)(second);
  sdallocx != nullptr ? sdallocx(third, kMebibyte, 0) : std::free(third);
}

void GrowMapping() {
  ::munmap(::mremap(MapMemory(kMebibyte), kMebibyte, 4 * kMebibyte, MREMAP_MAYMOVE), 4 * kMebibyte);
}

void TouchSparseMapping() {
  char* start = MapMemory(256 * kMebibyte, PROT_READ | PROT_WRITE, MAP_NORESERVE);
  ::madvise(start, 256 * kMebibyte, MADV_NOHUGEPAGE);
  ::madvise(std::memset(start, 1, 4 * kMebibyte), 4 * kMebibyte, MADV_DONTNEED);
  std::memset(start + 8 * kMebibyte, 1, kMebibyte);
  ::munmap(start, 256 * kMebibyte);
}

void CommitReservation() {
  static char* const kReserved = MapMemory(256 * kMebibyte, PROT_NONE);
  ::mprotect(kReserved + kMebibyte, 4 * kMebibyte, PROT_READ | PROT_WRITE);
  ::mprotect(kReserved, 256 * kMebibyte, PROT_NONE);
}

void TrimMappings() {
  for (int round = 0; round < 3; ++round) {
    char* start = MapMemory(4 * kMebibyte);
    ::munmap(start, kMebibyte);
    ::munmap(start + 3 * kMebibyte, kMebibyte);
    ::munmap(start + kMebibyte, 2 * kMebibyte);
  }
}

std::uint64_t Compute() { return Spin(100000) + Epilogue(); }

std::uint64_t Memoised() {
  static const std::uint64_t kTable = Spin(5000000 * (1 + 9 * kWorse));
  return kTable + Spin(1000);
}

void TrapUnderValgrind() {
  const char* preloads = std::getenv("LD_PRELOAD");
  if (preloads != nullptr && std::strstr(preloads, "vgpreload") != nullptr) __builtin_trap();
}
