#include "client/fork_server.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "client/test_state.h"
#include "protocol/channel.h"

namespace peakgate {
namespace {

// As fork, but the child leads a group of its own and has no parent left, so it passes to the tool.
// The process in between borrows this one's memory, which saves a second copy.
__attribute__((noinline)) pid_t ForkOrphan() {
  static volatile pid_t orphan = -1;
  orphan = -1;
  // NOLINTBEGIN(*.insecureAPI.vfork,*-unsafe-functions,clang-analyzer-unix.Vfork)
  const pid_t between = ::vfork();
  if (between == 0) {
    orphan = ::fork();
    if (orphan >= 0) ::setpgid(orphan, 0);
    if (orphan == 0) return 0;
    ::_exit(0);
  }
  // NOLINTEND(*.insecureAPI.vfork,*-unsafe-functions,clang-analyzer-unix.Vfork)
  if (between > 0) TEMP_FAILURE_RETRY(::waitpid(between, nullptr, 0));
  return orphan;
}

// exit calls the latest handler first, so this stops it short of the server's objects.
void StopExit(int status, void* /*unused*/) {
  std::fflush(nullptr);
  ::_exit(status);
}

void ChooseTests(const std::string& filter) {
#ifdef GTEST_FLAG_SET
  GTEST_FLAG_SET(filter, filter);
#else
  testing::GTEST_FLAG(filter) = filter;
#endif
}

}  // namespace

bool ServeForks(int socket) {
  const NotSetUp timer;
  Channel channel((Descriptor(socket)));
  std::fflush(nullptr);
  channel.Send(Encode(Forked()));
  while (auto files = channel.AwaitDescriptors()) {
    const std::optional<std::string> line = channel.Await();
    if (!line) break;
    if (const pid_t pid = ForkOrphan(); pid != 0) {
      channel.Send(Encode(Forked{pid}));
      continue;
    }
    ::dup2(files->second.get(), STDOUT_FILENO);
    ::dup2(files->second.get(), STDERR_FILENO);
    ::on_exit(StopExit, nullptr);
    auto order = Decode<ForkOrder>(*line);
    ChooseTests(order.filter);
    TakeRoleOfFork(std::move(order.assignment), ::fcntl(files->first.get(), F_DUPFD_CLOEXEC, 0));
    return true;
  }
  return false;
}

}  // namespace peakgate
