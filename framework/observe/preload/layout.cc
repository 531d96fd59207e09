// Keeps a process's memory layout from becoming a steady bias.

#include <sys/personality.h>

#include <cerrno>

#include "base/mappings.h"
#include "observe/preload/hidden.h"

namespace peakgate {
namespace {

// For a program that has no client to do it.
__attribute__((constructor)) void VaryMappings() {
  AddRandomMappings(static_cast<std::uint32_t>(::getpid()) * 2654435761U >> 16);
}

}  // namespace

// Google Benchmark 1.9.3 and later turn address randomisation off, and carry on where they cannot.
// Each side would otherwise keep one layout, lucky or not, through all its processes.
PEAKGATE_HOOK(int, personality, (unsigned long persona)) {  // NOLINT(google-runtime-int)
  static Hidden<int(decltype(persona))> hidden("personality");
  constexpr unsigned kOnlyAsks = 0xffffffff;
  const bool turns_it_off = persona != kOnlyAsks && (persona & ADDR_NO_RANDOMIZE) != 0;
  // ThreadSanitizer turns it off too, and cannot run otherwise.
  if (!turns_it_off || ::dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr) {
    return hidden.get()(persona);
  }
  errno = EPERM;
  return -1;
}

}  // namespace peakgate
