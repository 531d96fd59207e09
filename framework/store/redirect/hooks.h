#pragma once

#include <dlfcn.h>

#include <atomic>

#include "store/redirect/file_log.h"
#include "store/redirect/redirect_table.h"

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

// As OldPath, and logs the read.
inline const char* PathToRead(int folder, const char* path, PathBuffer& buffer) {
  const char* old_path = OldPath(folder, path, buffer);
  LogUse(old_path == path ? FileEvent::kRead : FileEvent::kRedirected, folder, path);
  return old_path;
}

// The same for a call that only asks about the file.
inline const char* PathToExamine(int folder, const char* path, PathBuffer& buffer) {
  LogUse(FileEvent::kExamined, folder, path);
  return OldPath(folder, path, buffer);
}

}  // namespace peakgate

// The assembler name avoids a clash with the C library's declarations, macros and inline wrappers.
#define PEAKGATE_HOOK(result, name, parameters)                                       \
  __attribute__((visibility("default"))) result Hook##name parameters __asm__(#name); \
  result Hook##name parameters
