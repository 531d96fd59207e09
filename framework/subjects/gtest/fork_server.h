#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "protocol/channel.h"
#include "protocol/replay.h"
#include "subjects/fair_start.h"

namespace peakgate {

inline constexpr const char* kNoTestFlag = "--gtest_filter=-*";

// A GoogleTest program that has been started, and waits before its first set-up. A copy of it is
// ready far sooner than a new process.
class ForkServer {
 public:
  // `command` has kNoTestFlag.
  explicit ForkServer(Command command);

  // Waits for its start. False where a copy would not be as good as a new process, since the
  // program has threads, children, open files or much memory.
  bool AwaitReady();
  bool HasEnded() const { return child_->HasExited(); }
  int forks() const { return forks_; }

  // Returns the copy, for a Child to adopt. Throws Error.
  pid_t Fork(const ForkOrder& order, int socket, int output);

 private:
  std::optional<Forked> AwaitAnswer();

  Channel channel_{Descriptor()};
  int socket_there_ = -1;  // its number in the server
  std::optional<Child> child_;
  int forks_ = 0;
};

// The servers of a suite's workers. Copies of one server share its addresses and its pages, and so
// its bias. Each pair of a workload therefore has servers of its own: those of its slot.
class ForkServers {
 public:
  // Null where workers must be started afresh. The program must be known to leave nothing behind.
  std::shared_ptr<ForkServer> For(const std::string& side, std::size_t slot, Command command,
                                  FairStart& fair_start);

 private:
  FairStart fair_start_;  // keeps the folder that their commands name, so that later ones match
  std::map<std::string, std::shared_ptr<ForkServer>> servers_;
  std::set<std::string> unfit_programs_;
};

}  // namespace peakgate
