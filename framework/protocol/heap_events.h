#pragma once

#include <cstddef>

// What the preloaded library that hooks the allocator tells the client.
namespace peakgate {

struct HeapEvent {
  bool is_allocation;           // otherwise memory is freed, mapped or unmapped
  std::size_t requested_bytes;  // by an allocation or a mapping
  std::ptrdiff_t held_bytes;    // the change in what the process holds
  const void* caller;           // the hook's return address
};

// What it allocates itself is not reported.
using HeapObserver = void (*)(const HeapEvent&);

// Names a function that takes a HeapObserver, or null for none.
inline constexpr const char* kObserveHeapSymbol = "peakgate_observe_heap";

}  // namespace peakgate
