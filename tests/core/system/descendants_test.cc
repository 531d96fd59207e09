#include <csignal>

#include "core/system/descendants.h"

#include <gmock/gmock.h>

#include "core/system/process.h"

namespace peakgate {
namespace {

bool IsAlive(const std::string& process) {
  return !TryReadFile("/proc/" + process + "/cmdline").value_or("").empty();
}

std::string LeaveDaemon(const ChildOptions& options) {
  const TemporaryFolder folder;
  Child({{"sh", "-c",
          "(env -i setsid sh -c 'echo -n $$ >pid; exec sleep 100' &); until [ -s pid ]; do sleep "
          "0.01; done"},
         folder.path()},
        options)
      .Wait();
  return ReadFile(folder.path() / "pid");
}

TEST(Descendants, DaemonEndsWithTheChildThatStartedIt) {
  EXPECT_FALSE(IsAlive(LeaveDaemon({.own_group = true})));
}

TEST(Descendants, DaemonEndsWithItsOwnerAndNoOther) {
  Descendants mine;
  const Descendants others;
  const std::string own = LeaveDaemon({.joins = &mine});
  const std::string other = LeaveDaemon({.joins = &others});
  EXPECT_EQ(::kill(std::stoi(own), 0), 0);
  mine.End();
  EXPECT_FALSE(IsAlive(own));
  EXPECT_TRUE(IsAlive(other));
}

}  // namespace

}  // namespace peakgate
