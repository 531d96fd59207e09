// Hooks the allocators' functions, and reports each block.

#include <link.h>
#include <malloc.h>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include "observe/preload/heap/mappings.h"
#include "observe/preload/heap/observer.h"
#include "observe/preload/hidden.h"

namespace peakgate {
namespace {

struct ThreadFlags {
  bool is_resolving;
  // One hook may be called by the function that another has called, as malloc is by new. Each block
  // is reported once.
  void* last_allocated;
  void* being_freed;
};

// This model needs no allocation.
__attribute__((tls_model("initial-exec"))) thread_local ThreadFlags flags;

// No argument is wider than a pointer, so one form serves all.
using Word = std::size_t;
using AnyFunction = void*(Word, Word, Word);

// A plug-in's libraries are not among those that RTLD_NEXT searches.
void* FindInAnyLibrary(const char* name) {
  Dl_info own{};
  ::dladdr(reinterpret_cast<void*>(&FindInAnyLibrary), &own);
  link_map* library = nullptr;
  ::dlinfo(::dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&library));
  for (; library != nullptr; library = library->l_next) {
    void* handle = ::dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    void* function = handle == nullptr ? nullptr : ::dlsym(handle, name);
    Dl_info found{};
    // Its handle stays open, so that the function does.
    if (::dladdr(function, &found) != 0 && found.dli_fbase != own.dli_fbase) return function;
    if (handle != nullptr) ::dlclose(handle);
  }
  ::dlerror();
  return nullptr;
}

// The function that a hook hides. A program may call one that it lacks, since a weak reference or
// dlsym finds the hook. The answer is kept, so that a block is freed by whoever made it.
class Original {
 public:
  constexpr explicit Original(const char* name) : name_(name) {}

  // Also null while dlsym itself allocates, which it can do without.
  template <typename Signature = AnyFunction>
  Signature* get() {
    if (!is_known_ && !flags.is_resolving && name_ != nullptr) {
      const Unobserved unobserved;
      flags.is_resolving = true;
      void* function = ::dlsym(RTLD_NEXT, name_);
      flags.is_resolving = false;
      function_ = function != nullptr ? function : FindInAnyLibrary(name_);
      is_known_ = true;
    }
    return reinterpret_cast<Signature*>(function_.load(std::memory_order_relaxed));
  }

 private:
  const char* name_;
  std::atomic<void*> function_{nullptr};
  std::atomic<bool> is_known_{false};
};

// One whose blocks have a size that only it can tell.
class Allocator {
 public:
  constexpr Allocator(const char* allocate, const char* size_of)
      : allocate_(allocate), size_of_(size_of) {}

  void* code() { return reinterpret_cast<void*>(allocate_.get()); }

  // Where it tells no sizes, its mappings count in their place.
  void CountBlocksAlone() {
    if (!is_noted_.exchange(true) && size_of_.get() != nullptr) IgnoreMappingsOf(code());
  }

  std::ptrdiff_t SizeOf(void* block) {
    if (code() == nullptr) return static_cast<std::ptrdiff_t>(::malloc_usable_size(block));
    AnyFunction* size_of = size_of_.get();
    if (size_of == nullptr) return 0;
    return reinterpret_cast<std::ptrdiff_t>(size_of(reinterpret_cast<Word>(block), 0, 0));
  }

 private:
  Original allocate_;
  Original size_of_;
  std::atomic<bool> is_noted_{false};
};

constinit Allocator standard("malloc", "malloc_usable_size");
constinit Allocator jemalloc("mallocx", "sallocx");
constinit Allocator mimalloc("mi_malloc", "mi_usable_size");
constinit Allocator tbb("scalable_malloc", "scalable_msize");
// Behind tbb_allocator and cache_aligned_allocator. It calls the one above past any hook.
constinit Allocator tbb_runtime("_ZN3tbb6detail2r115allocate_memoryEm", nullptr);
constinit Allocator tcmalloc("tc_malloc", "tc_malloc_size");

template <typename Allocate>
void* Allocated(Allocator& allocator, std::size_t bytes, const void* caller, Allocate allocate) {
  if (!IsObserved()) return allocate();
  allocator.CountBlocksAlone();
  flags.last_allocated = nullptr;
  void* block = allocate();
  if (block != nullptr && block != flags.last_allocated)
    Report({true, bytes, allocator.SizeOf(block), caller});
  flags.last_allocated = block;
  return block;
}

template <typename Free>
void Freed(Allocator& allocator, void* block, Free free) {
  if (!IsObserved() || block == nullptr || block == flags.being_freed) return free();
  Report({false, 0, -allocator.SizeOf(block), nullptr});
  flags.being_freed = block;
  free();
  flags.being_freed = nullptr;
}

template <typename Move>
void* Moved(Allocator& allocator, void* block, std::size_t bytes, const void* caller, Move move) {
  void* moved = nullptr;
  Freed(allocator, block, [&] { moved = Allocated(allocator, bytes, caller, move); });
  if (moved == nullptr && bytes > 0 && block != nullptr && IsObserved())
    Report({false, 0, allocator.SizeOf(block), caller});
  return moved;
}

// Stands in for any function that the program lacks.
void* ZeroedBlock(std::size_t bytes, std::size_t alignment) {
  if (flags.is_resolving) return nullptr;
  if (alignment <= alignof(std::max_align_t)) return std::calloc(1, bytes);
  void* block = nullptr;
  return ::posix_memalign(&block, alignment, bytes) == 0 ? std::memset(block, 0, bytes) : nullptr;
}

// The C++ library's new and delete call malloc and free. jemalloc's and its kin's need not.
bool AllocatorHasOwnNew() {
  static std::atomic<int> known{-1};
  if (!IsObserved()) return false;
  static constinit Original original_new("_Znwm");
  if (known < 0) {
    Dl_info allocator{};
    Dl_info of_new{};
    known = static_cast<int>(::dladdr(standard.code(), &allocator) != 0 &&
                             ::dladdr(reinterpret_cast<void*>(original_new.get()), &of_new) != 0 &&
                             of_new.dli_fbase == allocator.dli_fbase);
  }
  return known == 1;
}

}  // namespace

#define PEAKGATE_HOOK_ALLOCATION_IF(is_its_own, allocator, name, bytes, alignment)          \
  PEAKGATE_HOOK(void*, name, (Word a, Word b, Word c)) {                                    \
    static constinit Original original(#name);                                              \
    AnyFunction* function = original.get();                                                 \
    const auto forward = [&] {                                                              \
      return function != nullptr ? function(a, b, c) : ZeroedBlock(bytes, alignment);       \
    };                                                                                      \
    return (is_its_own) ? Allocated(allocator, bytes, __builtin_return_address(0), forward) \
                        : forward();                                                        \
  }
#define PEAKGATE_HOOK_ALLOCATION(...) PEAKGATE_HOOK_ALLOCATION_IF(true, __VA_ARGS__)

#define PEAKGATE_HOOK_RELEASE_IF(is_its_own, allocator, name)           \
  PEAKGATE_HOOK(void, name, (Word a, Word b, Word c)) {                 \
    static constinit Original original(#name);                          \
    AnyFunction* function = original.get();                             \
    void* block = reinterpret_cast<void*>(a);                           \
    const auto forward = [&] {                                          \
      if (function != nullptr) function(a, b, c);                       \
      if (function == nullptr && !flags.is_resolving) std::free(block); \
    };                                                                  \
    (is_its_own) ? Freed(allocator, block, forward) : forward();        \
  }
#define PEAKGATE_HOOK_RELEASE(...) PEAKGATE_HOOK_RELEASE_IF(true, __VA_ARGS__)

#define PEAKGATE_HOOK_MOVE(allocator, name, bytes)                           \
  PEAKGATE_HOOK(void*, name, (Word a, Word b, Word c)) {                     \
    static constinit Original original(#name);                               \
    AnyFunction* function = original.get();                                  \
    void* block = reinterpret_cast<void*>(a);                                \
    return Moved(allocator, block, bytes, __builtin_return_address(0), [&] { \
      if (function != nullptr) return function(a, b, c);                     \
      return flags.is_resolving ? nullptr : std::realloc(block, bytes);      \
    });                                                                      \
  }

// It returns an int, and the block through its first argument.
#define PEAKGATE_HOOK_POSIX_MEMALIGN(allocator, name)                      \
  PEAKGATE_HOOK(int, name, (void** block, Word alignment, Word bytes)) {   \
    static constinit Original original(#name);                             \
    auto* function = original.get<int(void**, Word, Word)>();              \
    int status = ENOMEM;                                                   \
    Allocated(allocator, bytes, __builtin_return_address(0), [&] {         \
      if (function != nullptr) status = function(block, alignment, bytes); \
      if (function == nullptr && !flags.is_resolving)                      \
        status = ::posix_memalign(block, alignment, bytes);                \
      return status == 0 ? *block : nullptr;                               \
    });                                                                    \
    return status;                                                         \
  }

// Each also for an array.
#define PEAKGATE_HOOK_NEW_AND_DELETE(suffix, alignment)                                    \
  PEAKGATE_HOOK_ALLOCATION_IF(AllocatorHasOwnNew(), standard, _Znwm##suffix, a, alignment) \
  PEAKGATE_HOOK_ALLOCATION_IF(AllocatorHasOwnNew(), standard, _Znam##suffix, a, alignment) \
  PEAKGATE_HOOK_DELETE(suffix)
#define PEAKGATE_HOOK_DELETE(suffix)                                       \
  PEAKGATE_HOOK_RELEASE_IF(AllocatorHasOwnNew(), standard, _ZdlPv##suffix) \
  PEAKGATE_HOOK_RELEASE_IF(AllocatorHasOwnNew(), standard, _ZdaPv##suffix)

// clang-format off
PEAKGATE_HOOK_ALLOCATION(standard, malloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(standard, calloc, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(standard, aligned_alloc, b, a)
PEAKGATE_HOOK_ALLOCATION(standard, memalign, b, a)
PEAKGATE_HOOK_ALLOCATION(standard, valloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(standard, pvalloc, a, 0)
// AddressSanitizer has its own of these two, which do not call malloc.
PEAKGATE_HOOK_ALLOCATION(standard, strdup, std::strlen(reinterpret_cast<const char*>(a)) + 1, 0)
PEAKGATE_HOOK_ALLOCATION(standard, strndup, ::strnlen(reinterpret_cast<const char*>(a), b) + 1, 0)
PEAKGATE_HOOK_POSIX_MEMALIGN(standard, posix_memalign)
PEAKGATE_HOOK_MOVE(standard, realloc, b)
PEAKGATE_HOOK_MOVE(standard, reallocarray, b * c)
PEAKGATE_HOOK_RELEASE(standard, free)
PEAKGATE_HOOK_NEW_AND_DELETE(, 0)
PEAKGATE_HOOK_NEW_AND_DELETE(RKSt9nothrow_t, 0)
PEAKGATE_HOOK_NEW_AND_DELETE(St11align_val_t, b)
PEAKGATE_HOOK_NEW_AND_DELETE(St11align_val_tRKSt9nothrow_t, b)
PEAKGATE_HOOK_DELETE(m)
PEAKGATE_HOOK_DELETE(mSt11align_val_t)

// The low bits of its flags are the alignment's logarithm.
PEAKGATE_HOOK_ALLOCATION(jemalloc, mallocx, a, Word{1} << (b % 64))
PEAKGATE_HOOK_MOVE(jemalloc, rallocx, b)
PEAKGATE_HOOK_RELEASE(jemalloc, dallocx)
PEAKGATE_HOOK_RELEASE(jemalloc, sdallocx)

PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_malloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_malloc_small, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_malloc_aligned, a, b)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_mallocn, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_zalloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_zalloc_small, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_zalloc_aligned, a, b)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_calloc, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_calloc_aligned, a * b, c)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_new, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_new_n, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_new_nothrow, a, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_new_aligned, a, b)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_heap_malloc, b, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_heap_malloc_aligned, b, c)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_heap_zalloc, b, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_heap_calloc, b * c, 0)
PEAKGATE_HOOK_ALLOCATION(mimalloc, mi_strdup, std::strlen(reinterpret_cast<const char*>(a)) + 1, 0)
PEAKGATE_HOOK_POSIX_MEMALIGN(mimalloc, mi_posix_memalign)
PEAKGATE_HOOK_MOVE(mimalloc, mi_realloc, b)
PEAKGATE_HOOK_MOVE(mimalloc, mi_reallocn, b * c)
PEAKGATE_HOOK_MOVE(mimalloc, mi_realloc_aligned, b)
PEAKGATE_HOOK_RELEASE(mimalloc, mi_free)
PEAKGATE_HOOK_RELEASE(mimalloc, mi_free_size)
PEAKGATE_HOOK_RELEASE(mimalloc, mi_free_aligned)
PEAKGATE_HOOK_RELEASE(mimalloc, mi_free_size_aligned)

PEAKGATE_HOOK_ALLOCATION(tbb, scalable_malloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(tbb, scalable_calloc, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(tbb, scalable_aligned_malloc, a, b)
PEAKGATE_HOOK_POSIX_MEMALIGN(tbb, scalable_posix_memalign)
PEAKGATE_HOOK_MOVE(tbb, scalable_realloc, b)
PEAKGATE_HOOK_MOVE(tbb, scalable_aligned_realloc, b)
PEAKGATE_HOOK_RELEASE(tbb, scalable_free)
PEAKGATE_HOOK_RELEASE(tbb, scalable_aligned_free)
PEAKGATE_HOOK_ALLOCATION(tbb_runtime, _ZN3tbb6detail2r115allocate_memoryEm, a, 0)
PEAKGATE_HOOK_ALLOCATION(tbb_runtime, _ZN3tbb6detail2r122cache_aligned_allocateEm, a, 128)

PEAKGATE_HOOK_ALLOCATION(tcmalloc, tc_malloc, a, 0)
PEAKGATE_HOOK_ALLOCATION(tcmalloc, tc_calloc, a * b, 0)
PEAKGATE_HOOK_ALLOCATION(tcmalloc, tc_memalign, b, a)
PEAKGATE_HOOK_POSIX_MEMALIGN(tcmalloc, tc_posix_memalign)
PEAKGATE_HOOK_MOVE(tcmalloc, tc_realloc, b)
PEAKGATE_HOOK_RELEASE(tcmalloc, tc_free)
// clang-format on

}  // namespace peakgate
