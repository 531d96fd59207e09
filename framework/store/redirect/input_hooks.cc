// The C library's functions that bring in what is no file. They only log.

#include <sys/auxv.h>
#include <sys/socket.h>

#include <cerrno>

#include "store/redirect/hooks.h"

namespace peakgate {
namespace {

// Not through dlsym, which may allocate: an allocator reads its variables while it starts.
char* ReadVariable(const char* name) {
  LogInput(FileEvent::kVariable, name);
  return FindVariable(name);
}

}  // namespace

PEAKGATE_HOOK(char*, getenv, (const char* name)) { return ReadVariable(name); }

PEAKGATE_HOOK(char*, secure_getenv, (const char* name)) {
  return ::getauxval(AT_SECURE) == 0 ? ReadVariable(name) : nullptr;
}

PEAKGATE_HOOK(int, connect, (int socket, const sockaddr* address, socklen_t size)) {
  static Hidden<int(int, const sockaddr*, socklen_t)> hidden("connect");
  const int status = hidden.get()(socket, address, size);
  if (status == 0 || errno == EINPROGRESS) LogInput(FileEvent::kUnseenInput, "");
  return status;
}

}  // namespace peakgate
