// The C library's functions that open or examine a path. No call that may write gets an old
// copy itself, so those stay as they are.

#include <fcntl.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>

#include "protocol/workload_mark.h"
#include "store/redirect/hooks.h"

namespace peakgate {
namespace {

bool TakesMode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

// For reading and writing. Null unless the file is there already.
const char* PathToUpdate(int folder, const char* path, PathBuffer& buffer) {
  if (OldPath(folder, path, buffer) == path) return LogUpdate(folder, path) ? path : nullptr;
  if (!ToPrivateCopy(buffer, /*makes_one=*/true)) return nullptr;
  LogUse(FileEvent::kRedirected, folder, path);
  return buffer.data();
}

const char* PathToOpen(int folder, const char* path, int flags, PathBuffer& buffer) {
  if ((flags & O_ACCMODE) == O_RDONLY && (flags & (O_CREAT | O_TRUNC)) == 0) {
    return PathToRead(folder, path, buffer);
  }
  if (path != nullptr && OldPath(folder, path, buffer) == path) RefuseToChange(folder, path);
  if ((flags & O_ACCMODE) != O_WRONLY &&
      (flags & (O_TRUNC | O_APPEND | O_EXCL | O_DIRECTORY)) == 0) {
    if (const char* chosen = PathToUpdate(folder, path, buffer)) return chosen;
  }
  LogWrite(folder, path, flags);
  return path;
}

const char* PathToFopen(const char* path, const char* mode, PathBuffer& buffer) {
  int flags = *mode == 'r' && std::strchr(mode, '+') == nullptr ? O_RDONLY : O_RDWR;
  if (*mode == 'w') flags |= O_TRUNC;
  if (*mode == 'a') flags |= O_APPEND;
  return PathToOpen(AT_FDCWD, path, flags, buffer);
}

Hidden<void*(const char*, int)> hidden_dlopen("dlopen");

struct OpenedCopy {
  bool redirected;
  void* handle;
};

// Apart from the hook, whose frame must hold no buffer if it is to end in a jump.
__attribute__((noinline)) OpenedCopy OpenOldLibrary(const char* path, int flags) {
  // A bare name is sought along LD_LIBRARY_PATH, not in the working folder.
  if (path == nullptr || std::strchr(path, '/') == nullptr) return {false, nullptr};
  PathBuffer buffer;
  if (PathToRead(AT_FDCWD, path, buffer) == path) return {false, nullptr};
  return {true, hidden_dlopen.get()(buffer.data(), flags)};
}

}  // namespace

// dlopen takes its run path and $ORIGIN from its caller, so this must be a tail call.
PEAKGATE_HOOK(void*, dlopen, (const char* path, int flags)) {
  const OpenedCopy copy = OpenOldLibrary(path, flags);
  if (copy.redirected) return copy.handle;
  return hidden_dlopen.get()(path, flags);
}

PEAKGATE_HOOK(int, dlclose, (void* handle)) {
  static Hidden<int(void*)> hidden("dlclose");
  LogLoadedLibraries();
  return hidden.get()(handle);
}

#define PEAKGATE_HOOK_OPEN(name, name_at)                                              \
  PEAKGATE_HOOK(int, name, (const char* path, int flags, ...)) {                       \
    static Hidden<int(const char*, int, ...)> hidden(#name);                           \
    va_list rest;                                                                      \
    va_start(rest, flags);                                                             \
    const mode_t mode = TakesMode(flags) ? va_arg(rest, mode_t) : 0;                   \
    va_end(rest);                                                                      \
    PathBuffer buffer;                                                                 \
    return hidden.get()(PathToOpen(AT_FDCWD, path, flags, buffer), flags, mode);       \
  }                                                                                    \
  PEAKGATE_HOOK(int, name_at, (int folder, const char* path, int flags, ...)) {        \
    static Hidden<int(int, const char*, int, ...)> hidden(#name_at);                   \
    va_list rest;                                                                      \
    va_start(rest, flags);                                                             \
    const mode_t mode = TakesMode(flags) ? va_arg(rest, mode_t) : 0;                   \
    va_end(rest);                                                                      \
    PathBuffer buffer;                                                                 \
    return hidden.get()(folder, PathToOpen(folder, path, flags, buffer), flags, mode); \
  }

// What _FORTIFY_SOURCE calls in place of open and openat.
#define PEAKGATE_HOOK_FORTIFIED(name, name_at)                                   \
  PEAKGATE_HOOK(int, name, (const char* path, int flags)) {                      \
    static Hidden<int(const char*, int)> hidden(#name);                          \
    PathBuffer buffer;                                                           \
    return hidden.get()(PathToOpen(AT_FDCWD, path, flags, buffer), flags);       \
  }                                                                              \
  PEAKGATE_HOOK(int, name_at, (int folder, const char* path, int flags)) {       \
    static Hidden<int(int, const char*, int)> hidden(#name_at);                  \
    PathBuffer buffer;                                                           \
    return hidden.get()(folder, PathToOpen(folder, path, flags, buffer), flags); \
  }

#define PEAKGATE_HOOK_FOPEN(name, name_again)                                            \
  PEAKGATE_HOOK(void*, name, (const char* path, const char* mode)) {                     \
    static Hidden<void*(const char*, const char*)> hidden(#name);                        \
    PathBuffer buffer;                                                                   \
    return hidden.get()(PathToFopen(path, mode, buffer), mode);                          \
  }                                                                                      \
  PEAKGATE_HOOK(void*, name_again, (const char* path, const char* mode, void* stream)) { \
    static Hidden<void*(const char*, const char*, void*)> hidden(#name_again);           \
    PathBuffer buffer;                                                                   \
    return hidden.get()(PathToFopen(path, mode, buffer), mode, stream);                  \
  }

// A program may ask for a file's size, or whether a file is there that today's commit has removed.
#define PEAKGATE_HOOK_STAT(name)                                        \
  PEAKGATE_HOOK(int, name, (const char* path, void* status)) {          \
    static Hidden<int(const char*, void*)> hidden(#name);               \
    PathBuffer buffer;                                                  \
    return hidden.get()(PathToExamine(AT_FDCWD, path, buffer), status); \
  }

#define PEAKGATE_HOOK_STAT_AT(name)                                                   \
  PEAKGATE_HOOK(int, name, (int folder, const char* path, void* status, int flags)) { \
    static Hidden<int(int, const char*, void*, int)> hidden(#name);                   \
    PathBuffer buffer;                                                                \
    return hidden.get()(folder, PathToExamine(folder, path, buffer), status, flags);  \
  }

// What stat and lstat are in a program that was built for glibc 2.32 or older.
#define PEAKGATE_HOOK_VERSIONED_STAT(name)                                       \
  PEAKGATE_HOOK(int, name, (int version, const char* path, void* status)) {      \
    static Hidden<int(int, const char*, void*)> hidden(#name);                   \
    PathBuffer buffer;                                                           \
    return hidden.get()(version, PathToExamine(AT_FDCWD, path, buffer), status); \
  }

#define PEAKGATE_HOOK_SCANDIR(name)                                                        \
  PEAKGATE_HOOK(int, name, (const char* path, void* entries, void* filter, void* order)) { \
    static Hidden<int(const char*, void*, void*, void*)> hidden(#name);                    \
    PathBuffer buffer;                                                                     \
    return hidden.get()(PathToRead(AT_FDCWD, path, buffer), entries, filter, order);       \
  }

// NOLINTBEGIN(bugprone-reserved-identifier, clang-analyzer-valist.Uninitialized)
PEAKGATE_HOOK_OPEN(open, openat)
PEAKGATE_HOOK_OPEN(open64, openat64)
PEAKGATE_HOOK_FORTIFIED(__open_2, __openat_2)
PEAKGATE_HOOK_FORTIFIED(__open64_2, __openat64_2)
#if __GLIBC_PREREQ(2, 33)
PEAKGATE_HOOK_STAT(stat)
PEAKGATE_HOOK_STAT(stat64)
PEAKGATE_HOOK_STAT(lstat)
PEAKGATE_HOOK_STAT(lstat64)
PEAKGATE_HOOK_STAT_AT(fstatat)
PEAKGATE_HOOK_STAT_AT(fstatat64)
#else
PEAKGATE_HOOK_VERSIONED_STAT(__xstat)
PEAKGATE_HOOK_VERSIONED_STAT(__xstat64)
PEAKGATE_HOOK_VERSIONED_STAT(__lxstat)
PEAKGATE_HOOK_VERSIONED_STAT(__lxstat64)
#endif
// NOLINTEND(bugprone-reserved-identifier, clang-analyzer-valist.Uninitialized)
PEAKGATE_HOOK_FOPEN(fopen, freopen)
PEAKGATE_HOOK_FOPEN(fopen64, freopen64)
PEAKGATE_HOOK_SCANDIR(scandir)
PEAKGATE_HOOK_SCANDIR(scandir64)

PEAKGATE_HOOK(int, statx, (int folder, const char* path, int flags, unsigned mask, void* status)) {
  static Hidden<int(int, const char*, int, unsigned, void*)> hidden("statx");
  PathBuffer buffer;
  return hidden.get()(folder, PathToExamine(folder, path, buffer), flags, mask, status);
}

PEAKGATE_HOOK(int, access, (const char* path, int mode)) {
  static Hidden<int(const char*, int)> hidden("access");
  if (mode == F_OK && std::strcmp(path, kWorkloadMark) == 0)
    LogText(FileEvent::kWorkloadStarts, "");
  PathBuffer buffer;
  return hidden.get()((mode & W_OK) == 0 ? PathToExamine(AT_FDCWD, path, buffer) : path, mode);
}

PEAKGATE_HOOK(int, faccessat, (int folder, const char* path, int mode, int flags)) {
  static Hidden<int(int, const char*, int, int)> hidden("faccessat");
  PathBuffer buffer;
  return hidden.get()(folder, (mode & W_OK) == 0 ? PathToExamine(folder, path, buffer) : path, mode,
                      flags);
}

PEAKGATE_HOOK(void*, opendir, (const char* path)) {
  static Hidden<void*(const char*)> hidden("opendir");
  PathBuffer buffer;
  return hidden.get()(PathToRead(AT_FDCWD, path, buffer));
}

}  // namespace peakgate
