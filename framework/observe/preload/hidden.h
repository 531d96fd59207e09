#pragma once

#include <dlfcn.h>
#include <atomic>

namespace peakgate {

// The definition that this library hides. Constant-initialised, so usable before any constructor.
template <typename Signature>
class Hidden {
 public:
  constexpr explicit Hidden(const char* name) : name_(name) {}

  Signature* get() {
    void* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) {
      function = ::dlsym(RTLD_NEXT, name_);
      function_.store(function, std::memory_order_relaxed);
    }
    return reinterpret_cast<Signature*>(function);
  }

 private:
  const char* name_;
  std::atomic<void*> function_{nullptr};
};

}  // namespace peakgate

// The assembler name avoids a clash with the C library's declarations, macros and inline wrappers.
#define PEAKGATE_HOOK(result, name, parameters)                                       \
  __attribute__((visibility("default"))) result Hook##name parameters __asm__(#name); \
  result Hook##name parameters
