#include "commands/serve.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>
#include <csignal>
#include <thread>
#include "commands/commands.h"
#include "core/system/error.h"
#include "core/system/janitor.h"
#include "observe/preloading.h"
#include "runner/session/session.h"

namespace peakgate {
namespace {

// The test program may have ignored or blocked some.
void ResetSignals() {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

// A test that is killed must take its measurements along, and workers die with this process.
void EndWhenClosed(int socket) {
  std::thread([socket] {
    pollfd request{.fd = socket, .events = 0, .revents = 0};
    TEMP_FAILURE_RETRY(::poll(&request, 1, -1));
    ::_exit(kExitFine);
  }).detach();
}

}  // namespace

int RunServe(int protocol) {
  if (protocol != kProtocol) {
    throw Error("this is peakgate {}, with session protocol {}, and the test program speaks {}",
                PEAKGATE_VERSION, kProtocol, protocol);
  }
  CloseAllFilesBut({});  // a pipe or a lock of the test's must close when the test closes it
  ResetSignals();
  const pid_t child = ::fork();
  if (child < 0) throw Error("cannot start a process: {}", ErrnoText(errno));
  if (child > 0) ::_exit(kExitFine);

  Descriptor socket(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  // What is to be printed goes through the program, which may have redirected its output.
  const Descriptor nowhere(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (nowhere.get() < 0) throw Error("cannot open /dev/null: {}", ErrnoText(errno));
  ::dup2(nowhere.get(), STDIN_FILENO);
  ::dup2(nowhere.get(), STDOUT_FILENO);
  EndWhenClosed(socket.get());
  SharedByTests shared;
  Session session(std::move(socket), shared);
  session.Listen();
  ::_exit(kExitFine);  // the program waits for this
}

int RunFits(const std::string& version, int protocol) {
  const bool is_whole = !OwnLibrary(kPreloadLibrary).empty();
  return version == PEAKGATE_VERSION && protocol == kProtocol && is_whole ? kExitFine
                                                                          : kExitFailure;
}

}  // namespace peakgate
