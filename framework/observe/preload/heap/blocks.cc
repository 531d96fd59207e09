// Hooks the allocator, whichever one it is, and tells the client what it does. This library is
// preloaded only into workers that count, so no timed run pays for it.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstring>
#include "observe/preload/hidden.h"
#include "protocol/heap_events.h"

namespace peakgate {
namespace {

struct ThreadFlags {
  bool is_resolving;
  bool is_reporting;
  // One hook may be called by the function that another has called, as malloc is by new. Each block
  // is reported once.
  void* last_allocated;
  void* being_freed;
};

// This model needs no allocation.
__attribute__((tls_model("initial-exec"))) thread_local ThreadFlags flags;
std::atomic<HeapObserver> observer{nullptr};

// Null while dlsym itself allocates, which it can do without.
template <typename Signature>
Signature* Resolve(Hidden<Signature>& hidden) {
  if (flags.is_resolving) return hidden.known();
  flags.is_resolving = true;
  Signature* function = hidden.get();
  flags.is_resolving = false;
  return function;
}

bool IsObserved() {
  return observer.load(std::memory_order_relaxed) != nullptr && !flags.is_reporting;
}

void Report(const HeapEvent& event) {
  const int saved = errno;
  flags.is_reporting = true;
  if (const HeapObserver observe = observer) observe(event);
  flags.is_reporting = false;
  errno = saved;
}

std::ptrdiff_t SizeOf(void* block) {
  return static_cast<std::ptrdiff_t>(::malloc_usable_size(block));
}

template <typename Allocate>
void* Allocated(std::size_t bytes, const void* caller, Allocate allocate) {
  if (!IsObserved()) return allocate();
  flags.last_allocated = nullptr;
  void* block = allocate();
  if (block != nullptr && block != flags.last_allocated)
    Report({true, bytes, SizeOf(block), caller});
  flags.last_allocated = block;
  return block;
}

template <typename Free>
void Freed(void* block, Free free) {
  if (!IsObserved() || block == nullptr || block == flags.being_freed) return free();
  Report({false, 0, -SizeOf(block), nullptr});
  flags.being_freed = block;
  free();
  flags.being_freed = nullptr;
}

template <typename Move>
void* Moved(void* block, std::size_t bytes, const void* caller, Move move) {
  void* moved = nullptr;
  Freed(block, [&] { moved = Allocated(bytes, caller, move); });
  if (moved == nullptr && bytes > 0 && block != nullptr && IsObserved())
    Report({false, 0, SizeOf(block), caller});
  return moved;
}

// No argument is wider than a pointer, so one form serves all.
using Word = std::size_t;
using AnyFunction = void*(Word, Word, Word);

Hidden<AnyFunction> hidden_malloc("malloc");

void* Forward(Hidden<AnyFunction>& hidden, Word a, Word b, Word c) {
  AnyFunction* function = Resolve(hidden);
  return function == nullptr ? nullptr : function(a, b, c);
}

bool IsInAllocator(const void* code) {
  Dl_info allocator{};
  Dl_info other{};
  return ::dladdr(reinterpret_cast<void*>(Resolve(hidden_malloc)), &allocator) != 0 &&
         ::dladdr(code, &other) != 0 && other.dli_fbase == allocator.dli_fbase;
}

// The C++ library's new and delete call malloc and free. jemalloc's and its kin's need not.
bool AllocatorHasOwnNew() {
  static std::atomic<int> known{-1};
  if (!IsObserved()) return false;
  static Hidden<AnyFunction> hidden_new("_Znwm");
  if (known < 0) known = IsInAllocator(reinterpret_cast<void*>(Resolve(hidden_new))) ? 1 : 0;
  return known == 1;
}

// The anonymous mappings that were made while it was observed.
std::array<std::atomic<void*>, 4096> mappings;

bool ReplaceMapping(void* from, void* to) {
  for (std::atomic<void*>& mapping : mappings) {
    void* expected = from;
    if (mapping == from && mapping.compare_exchange_strong(expected, to)) return true;
  }
  return false;
}

void* Map(void* place, std::size_t bytes, int access, int kind, int file, off_t offset,
          const void* caller) {
  void* start =
      reinterpret_cast<void*>(::syscall(SYS_mmap, place, bytes, access, kind, file, offset));
  const bool is_memory = (kind & (MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED)) == MAP_ANONYMOUS &&
                         (access & PROT_WRITE) != 0;
  if (start != MAP_FAILED && is_memory && IsObserved() && !IsInAllocator(caller) &&
      ReplaceMapping(nullptr, start)) {
    Report({false, bytes, static_cast<std::ptrdiff_t>(bytes), caller});
  }
  return start;
}

// It stands first. A program that the test starts has no use for it, and may have no new to hide.
__attribute__((constructor)) void LeavePreloads() {
  constexpr std::size_t kNameBytes = sizeof "LD_PRELOAD=" - 1;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, "LD_PRELOAD=", kNameBytes) != 0) continue;
    const char* rest = ::strchrnul(*entry, ':');
    std::memmove(*entry + kNameBytes, rest, std::strlen(rest) + 1);
  }
}

}  // namespace

PEAKGATE_HOOK(void, peakgate_observe_heap, (HeapObserver wanted)) { observer = wanted; }

#define PEAKGATE_HOOK_ALLOCATION(name, bytes, is_its_own)                                     \
  PEAKGATE_HOOK(void*, name, (Word a, Word b, Word c)) {                                      \
    static Hidden<AnyFunction> hidden(#name);                                                 \
    const auto forward = [&] { return Forward(hidden, a, b, c); };                            \
    return (is_its_own) ? Allocated(bytes, __builtin_return_address(0), forward) : forward(); \
  }

#define PEAKGATE_HOOK_RELEASE(name, is_its_own)                            \
  PEAKGATE_HOOK(void, name, (Word a, Word b, Word c)) {                    \
    static Hidden<AnyFunction> hidden(#name);                              \
    const auto forward = [&] { Forward(hidden, a, b, c); };                \
    (is_its_own) ? Freed(reinterpret_cast<void*>(a), forward) : forward(); \
  }

#define PEAKGATE_HOOK_MOVE(name, bytes)                                          \
  PEAKGATE_HOOK(void*, name, (Word a, Word b, Word c)) {                         \
    static Hidden<AnyFunction> hidden(#name);                                    \
    return Moved(reinterpret_cast<void*>(a), bytes, __builtin_return_address(0), \
                 [&] { return Forward(hidden, a, b, c); });                      \
  }

// Each also for an array, with an alignment, and without exceptions.
#define PEAKGATE_HOOK_NEW_AND_DELETE(suffix)                       \
  PEAKGATE_HOOK_ALLOCATION(_Znwm##suffix, a, AllocatorHasOwnNew()) \
  PEAKGATE_HOOK_ALLOCATION(_Znam##suffix, a, AllocatorHasOwnNew()) \
  PEAKGATE_HOOK_DELETE(suffix)
#define PEAKGATE_HOOK_DELETE(suffix)                          \
  PEAKGATE_HOOK_RELEASE(_ZdlPv##suffix, AllocatorHasOwnNew()) \
  PEAKGATE_HOOK_RELEASE(_ZdaPv##suffix, AllocatorHasOwnNew())

// clang-format off
PEAKGATE_HOOK_ALLOCATION(malloc, a, true)
PEAKGATE_HOOK_ALLOCATION(calloc, a * b, true)
PEAKGATE_HOOK_ALLOCATION(aligned_alloc, b, true)
PEAKGATE_HOOK_ALLOCATION(memalign, b, true)
PEAKGATE_HOOK_ALLOCATION(valloc, a, true)
PEAKGATE_HOOK_ALLOCATION(pvalloc, a, true)
PEAKGATE_HOOK_ALLOCATION(mallocx, a, true)
// AddressSanitizer has its own of these two, which do not call malloc.
PEAKGATE_HOOK_ALLOCATION(strdup, std::strlen(reinterpret_cast<const char*>(a)) + 1, true)
PEAKGATE_HOOK_ALLOCATION(strndup, ::strnlen(reinterpret_cast<const char*>(a), b) + 1, true)
PEAKGATE_HOOK_MOVE(realloc, b)
PEAKGATE_HOOK_MOVE(reallocarray, b * c)
PEAKGATE_HOOK_MOVE(rallocx, b)
PEAKGATE_HOOK_RELEASE(free, true)
PEAKGATE_HOOK_RELEASE(dallocx, true)
PEAKGATE_HOOK_RELEASE(sdallocx, true)
PEAKGATE_HOOK_NEW_AND_DELETE()
PEAKGATE_HOOK_NEW_AND_DELETE(RKSt9nothrow_t)
PEAKGATE_HOOK_NEW_AND_DELETE(St11align_val_t)
PEAKGATE_HOOK_NEW_AND_DELETE(St11align_val_tRKSt9nothrow_t)
PEAKGATE_HOOK_DELETE(m)
PEAKGATE_HOOK_DELETE(mSt11align_val_t)
// clang-format on

PEAKGATE_HOOK(int, posix_memalign, (void** block, std::size_t alignment, std::size_t bytes)) {
  static Hidden<int(void**, std::size_t, std::size_t)> hidden("posix_memalign");
  int status = 0;
  Allocated(bytes, __builtin_return_address(0), [&] {
    status = Resolve(hidden)(block, alignment, bytes);
    return status == 0 ? *block : nullptr;
  });
  return status;
}

// Not through dlsym: an allocator maps memory while it starts.
#define PEAKGATE_HOOK_MAP(name)                                                                   \
  PEAKGATE_HOOK(void*, name,                                                                      \
                (void* place, std::size_t bytes, int access, int kind, int file, off_t offset)) { \
    return Map(place, bytes, access, kind, file, offset, __builtin_return_address(0));            \
  }

PEAKGATE_HOOK_MAP(mmap)
PEAKGATE_HOOK_MAP(mmap64)

PEAKGATE_HOOK(int, munmap, (void* start, std::size_t bytes)) {
  if (IsObserved() && ReplaceMapping(start, nullptr))
    Report({false, 0, -static_cast<std::ptrdiff_t>(bytes), nullptr});
  return static_cast<int>(::syscall(SYS_munmap, start, bytes));
}

}  // namespace peakgate
