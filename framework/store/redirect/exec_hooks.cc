// The C library's functions that start a program. system and popen start a shell, which gets this
// library too. Some run after vfork, so they only use the stack.

#include <alloca.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "store/redirect/hooks.h"

namespace peakgate {
namespace {

using Words = char* const*;

Hidden<int(const char*, Words, Words)> hidden_execve("execve");
Hidden<int(const char*, Words, Words)> hidden_execvpe("execvpe");

// dlsym takes a lock, which is not safe after a fork.
__attribute__((constructor)) void FindHiddenEarly() {
  hidden_execve.get();
  hidden_execvpe.get();
}

const char* PathToStart(const char* path, PathBuffer& buffer) {
  LogUse(FileEvent::kStarted, AT_FDCWD, path);
  return PathToRead(AT_FDCWD, path, buffer);
}

// The same for a name that may have to be sought in PATH.
const char* NameToStart(const char* name, PathBuffer& buffer) {
  if (std::strchr(name, '/') != nullptr) return PathToStart(name, buffer);
  const std::size_t name_size = std::strlen(name) + 1;
  PathBuffer candidate;
  for (const char* folder = FindVariable("PATH"); folder != nullptr;) {
    const char* end = ::strchrnul(folder, ':');
    auto size = static_cast<std::size_t>(end - folder);
    if (size + name_size + 1 > candidate.size()) break;
    std::memcpy(candidate.data(), folder, size);
    if (size > 0) candidate[size++] = '/';
    std::memcpy(candidate.data() + size, name, name_size);
    if (FileTypeOf(OldPath(AT_FDCWD, candidate.data(), buffer)) == S_IFREG) {
      return PathToStart(candidate.data(), buffer) == buffer.data() ? buffer.data() : name;
    }
    folder = *end == ':' ? end + 1 : nullptr;
  }
  return name;
}

int Execute(const char* path, Words arguments, Words variables) {
  PathBuffer buffer;
  return hidden_execve.get()(PathToStart(path, buffer), arguments, variables);
}

int SeekAndExecute(const char* name, Words arguments, Words variables) {
  PathBuffer buffer;
  return hidden_execvpe.get()(NameToStart(name, buffer), arguments, variables);
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized)
int ExecuteList(int (*execute)(const char*, Words, Words), const char* path, char* first,
                va_list rest, bool ends_in_variables) {
  std::size_t count = 1;
  va_list counted;
  va_copy(counted, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = first;
  for (std::size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(path, arguments, ends_in_variables ? va_arg(rest, Words) : environ);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

}  // namespace

PEAKGATE_HOOK(int, execve, (const char* path, Words arguments, Words variables)) {
  return Execute(path, arguments, variables);
}

PEAKGATE_HOOK(int, execv, (const char* path, Words arguments)) {
  return Execute(path, arguments, environ);
}

PEAKGATE_HOOK(int, execvpe, (const char* name, Words arguments, Words variables)) {
  return SeekAndExecute(name, arguments, variables);
}

PEAKGATE_HOOK(int, execvp, (const char* name, Words arguments)) {
  return SeekAndExecute(name, arguments, environ);
}

#define PEAKGATE_HOOK_EXECL(name, execute, ends_in_variables)                      \
  PEAKGATE_HOOK(int, name, (const char* path, char* first, ...)) {                 \
    va_list rest;                                                                  \
    va_start(rest, first);                                                         \
    const int status = ExecuteList(execute, path, first, rest, ends_in_variables); \
    va_end(rest);                                                                  \
    return status;                                                                 \
  }

#define PEAKGATE_HOOK_SPAWN(name, find)                                                            \
  PEAKGATE_HOOK(int, name,                                                                         \
                (pid_t * child, const char* path, const void* actions, const void* attributes,     \
                 Words arguments, Words variables)) {                                              \
    static Hidden<int(pid_t*, const char*, const void*, const void*, Words, Words)> hidden(#name); \
    PathBuffer buffer;                                                                             \
    return hidden.get()(child, find(path, buffer), actions, attributes, arguments, variables);     \
  }

PEAKGATE_HOOK_EXECL(execl, Execute, false)
PEAKGATE_HOOK_EXECL(execle, Execute, true)
PEAKGATE_HOOK_EXECL(execlp, SeekAndExecute, false)
PEAKGATE_HOOK_SPAWN(posix_spawn, PathToStart)
PEAKGATE_HOOK_SPAWN(posix_spawnp, NameToStart)

}  // namespace peakgate
