#pragma once

#include <gtest/gtest.h>
#include <string>
#include <vector>
#include "base/clock.h"
#include "base/descriptor.h"
#include "protocol/replay.h"
#include "protocol/requests.h"

namespace peakgate {

// This process as the tool is told of it.
TestProcess& ThisTestProcess();

// What this process was started for, if it is a worker. Its own children are not.
const std::optional<Assignment>& ThisAssignment();

// The socket to a tool that has launched this very process and serves it. It is given out once.
Descriptor TakeLaunchersSocket();

// In a copy of a fork server.
void TakeRoleOfFork(Assignment assignment, int socket);

// With no printed parameter value.
std::string FullNameOf(const testing::TestInfo& test);

// What the assertions of the running test share.
struct TestState {
  std::vector<std::string> sites;     // of its assertions so far
  std::vector<std::string> unjudged;  // summaries
  std::vector<std::string> failures;  // the messages of those that have a result file
  bool has_result = false;
  bool skip_is_reported = false;
};

TestState& ThisTest();
// Forgets the last test. An empty name stands for the time between two tests.
void BeginTest(const std::string& name);

// Keeps the time for which it lives out of TestProcess::set_up_time.
class NotSetUp {
 public:
  NotSetUp() = default;
  NotSetUp(const NotSetUp&) = delete;
  NotSetUp& operator=(const NotSetUp&) = delete;
  ~NotSetUp();

 private:
  Stopwatch stopwatch_{RealClock()};
};

// Brings the variables, the folder and the set-up time in ThisTestProcess up to date.
void RefreshTestProcess();

}  // namespace peakgate
