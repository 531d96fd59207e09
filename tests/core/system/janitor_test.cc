#include "core/system/janitor.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "core/system/process.h"

namespace peakgate {
namespace {

// Makes a folder and starts a program with a child of its own, which holds `output` open.
void WorkUntilKilled(const fs::path& parent, int output, int signal) {
  EnableJanitor();
  const TemporaryFolder folder(parent);
  const fs::path mark = folder.path() / "started";
  const Child child({{"sh", "-c", R"(sleep 100 & : > "$0"; wait)", mark}},
                    {.output = output, .own_group = true});
  while (!fs::exists(mark)) std::this_thread::yield();
  std::signal(SIGINT, SIG_DFL);
  std::raise(signal);
}

TEST(Janitor, LeavesNoFolderAndNoGrandchildAfterCtrlCOrAKill) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const TemporaryFolder parent;
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    const Descriptor reader(ends[0]);
    EXPECT_EXIT(WorkUntilKilled(parent.path(), ends[1], signal), testing::KilledBySignal(signal),
                "");
    ::close(ends[1]);
    pollfd closed{.fd = reader.get(), .events = POLLIN, .revents = 0};
    EXPECT_EQ(::poll(&closed, 1, 30000), 1);
    for (int i = 0; i < 3000 && !fs::is_empty(parent.path()); ++i) ::usleep(10000);
    EXPECT_TRUE(fs::is_empty(parent.path()));
  }
}

}  // namespace
}  // namespace peakgate
