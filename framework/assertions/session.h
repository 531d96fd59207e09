#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "measurement/clock.h"
#include "results/capture.h"
#include "results/result.h"
#include "settings/suite.h"
#include "system/process.h"

namespace peakgate {

// What the assertions of the running test share.
struct TestState {
  std::map<std::string, int> key_uses;
  std::vector<std::string> unjudged;  // summaries
  bool has_result = false;
  bool has_failed_result = false;
  Capture capture;
};

// What the assertions of this process share.
struct Session {
  // How this process was started, before main or a test could change any of it.
  Command start;
  Stopwatch since_start{RealClock()};
  Seconds in_assertions{};
  std::set<std::string> cleared_tests;
  TestState test;
};

Session& ThisSession();
const Suite& ThisSuite();

// "Suite.Test", with no printed parameter value; empty outside a test.
std::string CurrentTestName();

// Writes the result's file, after clearing those of the test's earlier runs.
void Publish(const Result& result);

}  // namespace peakgate
