// The hooks on reading a variable.

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "observe/preload/hidden.h"
#include "observe/preload/settings.h"
#include "protocol/trace_marks.h"

namespace peakgate {
namespace {

// Not through dlsym, which may allocate: an allocator reads its variables while it starts.
char* FindVariable(const char* name) {
  const std::size_t size = std::strlen(name);
  for (char** entry = environ; size > 0 && entry != nullptr && *entry != nullptr; ++entry) {
    if (**entry == *name && std::strncmp(*entry, name, size) == 0 && (*entry)[size] == '=')
      return *entry + size + 1;
  }
  return nullptr;
}

void MarkVariable(const char* name) {
  if (FindVariable(kMarkVariablesVariable) == nullptr) return;
  std::array<char, 512> path{};
  const std::size_t start = std::strlen(kVariableMark);
  std::memcpy(path.data(), kVariableMark, start);
  std::memcpy(path.data() + start, name, ::strnlen(name, path.size() - start - 1));
  const int saved = errno;
  ::syscall(SYS_faccessat, AT_FDCWD, path.data(), F_OK);
  errno = saved;
}

char* ReadVariable(const char* name) {
  MarkVariable(name);
  char* forced = FindVariable(kForcedVariable);
  const std::size_t size = std::strlen(name);
  if (forced != nullptr && std::strncmp(forced, name, size) == 0 && forced[size] == '=')
    return forced + size + 1;
  return FindVariable(name);
}

__attribute__((constructor)) void StartVariables() {
  MarkVariable("");
  // For a library that reads `environ` itself, as LLVM's OpenMP does.
  char* forced = FindVariable(kForcedVariable);
  for (char** entry = environ; forced != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, forced, std::strcspn(forced, "=") + 1) == 0) *entry = forced;
  }
}

}  // namespace

PEAKGATE_HOOK(char*, getenv, (const char* name)) { return ReadVariable(name); }

PEAKGATE_HOOK(char*, secure_getenv, (const char* name)) {
  return ::getauxval(AT_SECURE) == 0 ? ReadVariable(name) : nullptr;
}

}  // namespace peakgate
