#include "client/fork_server.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "client/test_state.h"
#include "protocol/channel.h"

namespace peakgate {
namespace {

// GoogleTest has applied its filter by now, and to apply another takes as long as the start that is
// to be saved. So the marks that the filter leaves are set directly. They are private, which an
// explicit instantiation may disregard.
bool& RunMarkOf(const testing::TestInfo& owner);
bool& RunMarkOf(const testing::TestSuite& owner);

template <typename Owner, bool Owner::*kMark>
struct RunMark {
  friend bool& RunMarkOf(const Owner& owner) {
    return const_cast<Owner&>(owner).*kMark;  // NOLINT(*-const-cast)
  }
};
template struct RunMark<testing::TestInfo, &testing::TestInfo::should_run_>;
template struct RunMark<testing::TestSuite, &testing::TestSuite::should_run_>;

struct TestPlace {
  const testing::TestSuite* suite = nullptr;
  const testing::TestInfo* test = nullptr;
};

// Returns those that would have run.
std::map<std::string, TestPlace> UnmarkAllTests(const testing::UnitTest& run) {
  std::map<std::string, TestPlace> places;
  for (int i = 0; i < run.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *run.GetTestSuite(i);
    RunMarkOf(suite) = false;
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const testing::TestInfo& test = *suite.GetTestInfo(j);
      if (test.should_run()) places[FullNameOf(test)] = {&suite, &test};
      RunMarkOf(test) = false;
    }
  }
  return places;
}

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

}  // namespace

bool ServeForks(const testing::UnitTest& run, int socket) {
  // Never destroyed, since a copy would have to write to all of it.
  static const auto* const kPlaces = new std::map(UnmarkAllTests(run));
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
    if (const auto place = kPlaces->find(order.test); place != kPlaces->end()) {
      RunMarkOf(*place->second.suite) = RunMarkOf(*place->second.test) = true;
    }
    TakeRoleOfFork(std::move(order.assignment), ::fcntl(files->first.get(), F_DUPFD_CLOEXEC, 0));
    return true;
  }
  return false;
}

}  // namespace peakgate
