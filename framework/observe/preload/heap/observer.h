#pragma once

#include "protocol/heap_events.h"

// This library is preloaded only into workers that count, so no timed run pays for it.
namespace peakgate {

// While it lives, what this thread allocates is left out.
class Unobserved {
 public:
  Unobserved();
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved();

 private:
  int saved_errno_;
};

bool IsObserved();
void Report(const HeapEvent& event);

}  // namespace peakgate
