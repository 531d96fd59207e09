#include "observe/preload/heap/observer.h"

#include <unistd.h>
#include <cerrno>
#include <cstring>
#include "observe/preload/heap/mappings.h"
#include "observe/preload/hidden.h"

namespace peakgate {
namespace {

// This model needs no allocation.
__attribute__((tls_model("initial-exec"))) thread_local int unobserved_depth;
std::atomic<HeapObserver> observer{nullptr};

// It stands first. A program that the test starts has no use for it.
__attribute__((constructor)) void LeavePreloads() {
  constexpr std::size_t kNameBytes = sizeof "LD_PRELOAD=" - 1;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, "LD_PRELOAD=", kNameBytes) != 0) continue;
    const char* rest = ::strchrnul(*entry, ':');
    std::memmove(*entry + kNameBytes, rest, std::strlen(rest) + 1);
  }
}

}  // namespace

Unobserved::Unobserved() : saved_errno_(errno) { ++unobserved_depth; }

Unobserved::~Unobserved() {
  --unobserved_depth;
  errno = saved_errno_;
}

bool IsObserved() {
  return observer.load(std::memory_order_relaxed) != nullptr && unobserved_depth == 0;
}

void Report(const HeapEvent& event) {
  if (!IsObserved()) return;
  const Unobserved unobserved;
  if (const HeapObserver observe = observer) observe(event);
}

PEAKGATE_HOOK(void, peakgate_observe_heap, (HeapObserver wanted)) {
  RecountMappings();
  observer = wanted;
}

}  // namespace peakgate
