#pragma once

#include <memory>
#include <optional>
#include <string>

#include "protocol/outcome.h"
#include "runner/session/shared_by_tests.h"

namespace peakgate {

struct TestRun {
  ExitStatus status;
  std::optional<Outcome> outcome;  // nothing when the process ended before it wrote one
  bool timed_out = false;
  std::string why_again;  // a clause, where its set-up holds something that a worker needs too
};

struct LaunchOptions {
  bool runs_many = false;          // then their workers share the cost of starting the program
  std::optional<Seconds> timeout;  // where ctest does not watch it
};

// Runs the tests of a GoogleTest program, each in a process of its own, and judges their
// assertions.
class TestProcesses {
 public:
  // The suite and `shared` must outlive it.
  TestProcesses(const Suite& suite, const LaunchOptions& options, SharedByTests& shared);

  // With `replays_ahead`, its workloads are replayed before its set-up.
  TestRun Run(const std::string& test, bool replays_ahead);

 private:
  std::unique_ptr<Child> Start(const std::string& test, bool replays_ahead, Descriptor socket);

  const Suite* suite_;
  LaunchOptions options_;
  SharedByTests* shared_;
  fs::path outcome_file_;
  fs::path restart_file_;
};

}  // namespace peakgate
