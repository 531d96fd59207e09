// Follows the anonymous mappings, also while nobody observes: a call may commit what the set-up has
// reserved. The hooks make the system calls themselves, since an allocator maps memory while it
// starts, when dlsym cannot be called.

#include "observe/preload/heap/mappings.h"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include "observe/preload/heap/observer.h"
#include "observe/preload/hidden.h"

namespace peakgate {
namespace {

using Address = std::uintptr_t;

struct Range {
  Address start = 0;
  Address end = 0;

  bool Holds(Address address) const { return start <= address && address < end; }
};

struct Mapping {
  Range range;
  Address maker = 0;  // the code that called mmap
  bool is_writable = false;
  bool is_sparse = false;  // MAP_NORESERVE: it may span terabytes, so only touched pages count
  std::ptrdiff_t counted = 0;
};

// Linux allows a process about as many by default.
std::array<Mapping, 1 << 16> mappings;
std::size_t mapping_count = 0;
std::array<Range, 8> allocators;
std::atomic_flag is_locked;

// The thread that held the lock is not copied.
__attribute__((constructor)) void UnlockInForks() {
  ::pthread_atfork(nullptr, nullptr, [] { is_locked.clear(); });
}

std::span<Mapping> AllMappings() { return {mappings.data(), mapping_count}; }

Address PageBytes() { return static_cast<Address>(::getpagesize()); }

Range PagesOf(const void* start, std::size_t bytes) {
  const auto address = reinterpret_cast<Address>(start);
  return {address, address + (bytes + PageBytes() - 1) / PageBytes() * PageBytes()};
}

bool IsOfAllocator(const Mapping& mapping) {
  return std::any_of(allocators.begin(), allocators.end(),
                     [&](const Range& code) { return code.Holds(mapping.maker); });
}

Address ResidentBytes(const Range& range) {
  static std::array<unsigned char, 1 << 16> states;
  const Address step = states.size() * PageBytes();
  Address pages = 0;
  for (Address start = range.start; start < range.end; start += step) {
    const Address bytes = std::min(step, range.end - start);
    if (::syscall(SYS_mincore, start, bytes, states.data()) != 0) break;
    for (Address i = 0; i < bytes / PageBytes(); ++i) pages += states[i] & 1U;
  }
  return pages * PageBytes();
}

// One hook's changes to the list. It reports once the lock is free, since the observer allocates.
class Update {
 public:
  explicit Update(const void* caller) : caller_(caller) {
    while (is_locked.test_and_set(std::memory_order_acquire)) ::syscall(SYS_sched_yield);
  }
  Update(const Update&) = delete;
  Update& operator=(const Update&) = delete;
  ~Update() {
    is_locked.clear(std::memory_order_release);
    if (change_ == 0) return;
    Report(
        {false, static_cast<std::size_t>(std::max<std::ptrdiff_t>(change_, 0)), change_, caller_});
  }

  void Count(Mapping& mapping) {
    Address bytes = mapping.range.end - mapping.range.start;
    if (!mapping.is_writable || IsOfAllocator(mapping)) bytes = 0;
    if (bytes > 0 && mapping.is_sparse) bytes = ResidentBytes(mapping.range);
    change_ += static_cast<std::ptrdiff_t>(bytes) - mapping.counted;
    mapping.counted = static_cast<std::ptrdiff_t>(bytes);
  }

  void Add(Mapping mapping) {
    if (mapping_count == mappings.size()) return;
    mapping.counted = 0;
    Count(mappings[mapping_count++] = mapping);
  }

  // Calls `visit` for the parts of the mappings that lie in the range, and counts them again.
  template <typename Visit>
  void Within(const Range& range, Visit visit) {
    SplitAt(range.start);
    SplitAt(range.end);
    for (Mapping& mapping : AllMappings()) {
      if (!range.Holds(mapping.range.start)) continue;
      visit(mapping);
      Count(mapping);
    }
  }

  void Remove(const Range& range) {
    Within(range, [](Mapping& mapping) { mapping.is_writable = false; });
    const std::span<Mapping> all = AllMappings();
    const auto is_gone = [&](const Mapping& mapping) { return range.Holds(mapping.range.start); };
    mapping_count = std::remove_if(all.begin(), all.end(), is_gone) - all.begin();
  }

 private:
  void SplitAt(Address address) {
    for (Mapping& mapping : AllMappings()) {
      if (!mapping.range.Holds(address) || mapping.range.start == address) continue;
      Mapping rest = mapping;
      mapping.range.end = rest.range.start = address;
      Count(mapping);
      return Add(rest);
    }
  }

  const void* caller_;
  std::ptrdiff_t change_ = 0;
};

// Before the pages are dropped, those that were touched add to the peak.
void RecountSparse(const Range& range, const void* caller) {
  Update update(caller);
  for (Mapping& mapping : AllMappings()) {
    if (mapping.is_sparse && mapping.range.start < range.end && range.start < mapping.range.end)
      update.Count(mapping);
  }
}

void* Map(void* place, std::size_t bytes, int access, int kind, int file, off_t offset,
          const void* caller) {
  if ((kind & MAP_FIXED) != 0) RecountSparse(PagesOf(place, bytes), caller);
  Update update(caller);
  void* start =
      reinterpret_cast<void*>(::syscall(SYS_mmap, place, bytes, access, kind, file, offset));
  if (start == MAP_FAILED) return start;
  update.Remove(PagesOf(start, bytes));
  if ((kind & MAP_ANONYMOUS) != 0) {
    update.Add({PagesOf(start, bytes), reinterpret_cast<Address>(caller),
                (access & PROT_WRITE) != 0, (kind & MAP_NORESERVE) != 0});
  }
  return start;
}

int NoteAllocatorIfItHolds(dl_phdr_info* library, std::size_t /*size*/, void* code) {
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    const Address start = library->dlpi_addr + segment.p_vaddr;
    const Range range{start, start + segment.p_memsz};
    if (segment.p_type != PT_LOAD || !range.Holds(reinterpret_cast<Address>(code))) continue;
    const Update update(nullptr);
    auto* const place = std::find_if(allocators.begin(), allocators.end(), [&](const Range& known) {
      return known.start == 0 || known.start == start;
    });
    if (place != allocators.end()) *place = range;
    // Unreported, since they were most likely made before the call.
    for (Mapping& mapping : AllMappings()) mapping.counted *= IsOfAllocator(mapping) ? 0 : 1;
    return 1;
  }
  return 0;
}

}  // namespace

void RecountMappings() { RecountSparse({0, UINTPTR_MAX}, __builtin_return_address(0)); }

void IgnoreMappingsOf(const void* allocator) {
  ::dl_iterate_phdr(NoteAllocatorIfItHolds, const_cast<void*>(allocator));
}

#define PEAKGATE_HOOK_MAP(name)                                                                   \
  PEAKGATE_HOOK(void*, name,                                                                      \
                (void* place, std::size_t bytes, int access, int kind, int file, off_t offset)) { \
    return Map(place, bytes, access, kind, file, offset, __builtin_return_address(0));            \
  }

PEAKGATE_HOOK_MAP(mmap)
PEAKGATE_HOOK_MAP(mmap64)

PEAKGATE_HOOK(int, munmap, (void* start, std::size_t bytes)) {
  RecountSparse(PagesOf(start, bytes), __builtin_return_address(0));
  Update update(nullptr);
  const auto status = static_cast<int>(::syscall(SYS_munmap, start, bytes));
  if (status == 0) update.Remove(PagesOf(start, bytes));
  return status;
}

// The kernel reads `place` only with MREMAP_FIXED, where the caller has passed it.
PEAKGATE_HOOK(void*, mremap,
              (void* start, std::size_t bytes, std::size_t new_bytes, int how, void* place)) {
  const Range before = PagesOf(start, bytes);
  RecountSparse(before, __builtin_return_address(0));
  Update update(__builtin_return_address(0));
  void* moved = reinterpret_cast<void*>(::syscall(SYS_mremap, start, bytes, new_bytes, how,
                                                  (how & MREMAP_FIXED) != 0 ? place : nullptr));
  if (moved == MAP_FAILED) return moved;
  Mapping after;
  update.Within(before, [&](const Mapping& mapping) { after = mapping; });
  update.Remove(before);
  update.Remove(after.range = PagesOf(moved, new_bytes));
  if (after.maker != 0) update.Add(after);
  return moved;
}

// Memory that is made read-only is still held.
PEAKGATE_HOOK(int, mprotect, (void* start, std::size_t bytes, int access)) {
  const Range range = PagesOf(start, bytes);
  if (access == PROT_NONE) RecountSparse(range, __builtin_return_address(0));
  Update update(__builtin_return_address(0));
  const auto status = static_cast<int>(::syscall(SYS_mprotect, start, bytes, access));
  if (status != 0 || (access != PROT_NONE && (access & PROT_WRITE) == 0)) return status;
  update.Within(range, [&](Mapping& mapping) { mapping.is_writable = access != PROT_NONE; });
  return status;
}

PEAKGATE_HOOK(int, madvise, (void* start, std::size_t bytes, int advice)) {
  RecountSparse(PagesOf(start, bytes), __builtin_return_address(0));
  const auto status = static_cast<int>(::syscall(SYS_madvise, start, bytes, advice));
  if (status == 0) RecountSparse(PagesOf(start, bytes), __builtin_return_address(0));
  return status;
}

}  // namespace peakgate
