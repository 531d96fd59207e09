// The C library's other functions that make, remove or claim something that a second copy of the
// program could meet. They only log.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>

#include "store/redirect/hooks.h"

namespace peakgate {
namespace {

int Made(int status, FileEvent event, int folder, const char* path) {
  if (status >= 0) LogCreation(event, folder, path);
  return status;
}

// With SO_REUSEPORT both copies get the port, and each then serves some of the other's requests.
bool MayShare(int socket) {
  int shares = 0;
  socklen_t size = sizeof shares;
  return ::getsockopt(socket, SOL_SOCKET, SO_REUSEPORT, &shares, &size) == 0 && shares != 0;
}

void LogBinding(int socket, const sockaddr* address, socklen_t size, int error) {
  std::array<char, 128> name{};
  if (address->sa_family == AF_UNIX && size > offsetof(sockaddr_un, sun_path)) {
    const auto* local = reinterpret_cast<const sockaddr_un*>(address);
    std::snprintf(name.data(), name.size(), "%.*s",
                  static_cast<int>(size - offsetof(sockaddr_un, sun_path)), local->sun_path);
    if (error == 0 && name[0] != '\0') LogCreation(FileEvent::kCreated, AT_FDCWD, name.data());
    if (error == EADDRINUSE)
      LogText(FileEvent::kShared, name[0] == '\0' ? "a socket" : name.data());
  } else if (address->sa_family == AF_INET || address->sa_family == AF_INET6) {
    const int port = ntohs(reinterpret_cast<const sockaddr_in*>(address)->sin_port);
    std::snprintf(name.data(), name.size(), "port %d", port);
    if (port != 0 && (error == EADDRINUSE || MayShare(socket))) {
      LogText(FileEvent::kShared, name.data());
    }
  }
}

}  // namespace

// They differ only in how many of the numbers they read.
#define PEAKGATE_HOOK_MKSTEMP(name)                                                        \
  PEAKGATE_HOOK(int, name, (char* path, int first, int second)) {                          \
    static Hidden<int(char*, int, int)> hidden(#name);                                     \
    return Made(hidden.get()(path, first, second), FileEvent::kTemporary, AT_FDCWD, path); \
  }

PEAKGATE_HOOK_MKSTEMP(mkstemp)
PEAKGATE_HOOK_MKSTEMP(mkstemp64)
PEAKGATE_HOOK_MKSTEMP(mkstemps)
PEAKGATE_HOOK_MKSTEMP(mkstemps64)
PEAKGATE_HOOK_MKSTEMP(mkostemp)
PEAKGATE_HOOK_MKSTEMP(mkostemp64)
PEAKGATE_HOOK_MKSTEMP(mkostemps)
PEAKGATE_HOOK_MKSTEMP(mkostemps64)

PEAKGATE_HOOK(char*, mkdtemp, (char* path)) {
  static Hidden<char*(char*)> hidden("mkdtemp");
  char* made = hidden.get()(path);
  LogCreation(FileEvent::kTemporary, AT_FDCWD, made);
  return made;
}

PEAKGATE_HOOK(int, mkdir, (const char* path, mode_t mode)) {
  static Hidden<int(const char*, mode_t)> hidden("mkdir");
  return Made(hidden.get()(path, mode), FileEvent::kCreated, AT_FDCWD, path);
}

PEAKGATE_HOOK(int, shm_open, (const char* name, int flags, mode_t mode)) {
  static Hidden<int(const char*, int, mode_t)> hidden("shm_open");
  PathBuffer path;
  std::snprintf(path.data(), path.size(), "/dev/shm/%s", name);
  if ((flags & O_CREAT) != 0) LogWrite(AT_FDCWD, path.data(), flags);
  return hidden.get()(name, flags, mode);
}

#define PEAKGATE_HOOK_CREAT(name)                             \
  PEAKGATE_HOOK(int, name, (const char* path, mode_t mode)) { \
    static Hidden<int(const char*, mode_t)> hidden(#name);    \
    LogWrite(AT_FDCWD, path, O_WRONLY | O_TRUNC);             \
    return hidden.get()(path, mode);                          \
  }

#define PEAKGATE_HOOK_REMOVAL(name)                \
  PEAKGATE_HOOK(int, name, (const char* path)) {   \
    static Hidden<int(const char*)> hidden(#name); \
    LogWrite(AT_FDCWD, path, O_WRONLY);            \
    return hidden.get()(path);                     \
  }

PEAKGATE_HOOK_CREAT(creat)
PEAKGATE_HOOK_CREAT(creat64)
PEAKGATE_HOOK_REMOVAL(unlink)
PEAKGATE_HOOK_REMOVAL(remove)

PEAKGATE_HOOK(int, unlinkat, (int folder, const char* path, int flags)) {
  static Hidden<int(int, const char*, int)> hidden("unlinkat");
  LogWrite(folder, path, O_WRONLY);
  return hidden.get()(folder, path, flags);
}

PEAKGATE_HOOK(int, rename, (const char* from, const char* to)) {
  static Hidden<int(const char*, const char*)> hidden("rename");
  RefuseToChange(AT_FDCWD, from);
  LogWrite(AT_FDCWD, to, O_WRONLY | O_TRUNC);
  return hidden.get()(from, to);
}

PEAKGATE_HOOK(int, bind, (int socket, const sockaddr* address, socklen_t size)) {
  static Hidden<int(int, const sockaddr*, socklen_t)> hidden("bind");
  const int status = hidden.get()(socket, address, size);
  const int error = errno;
  if (status == 0 || error == EADDRINUSE)
    LogBinding(socket, address, size, status == 0 ? 0 : error);
  errno = error;
  return status;
}

PEAKGATE_HOOK(int, flock, (int file, int operation)) {
  static Hidden<int(int, int)> hidden("flock");
  const int status = hidden.get()(file, operation | LOCK_NB);
  if (status == 0 || errno != EWOULDBLOCK) return status;
  PathBuffer path;
  if (WritePlainPath(file, "", path) > 0) LogText(FileEvent::kShared, path.data());
  return hidden.get()(file, operation);
}

}  // namespace peakgate
