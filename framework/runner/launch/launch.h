#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "runner/launch/test_processes.h"
#include "runner/results/exit_status.h"

namespace peakgate {

// Runs a suite's tests, in this process's folder and with its variables, and writes their results.
class Launcher {
 public:
  Launcher(Suite suite, const LaunchOptions& options);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  // Prints what the test does, and returns its exit status. `keys` are those of the workloads that
  // its baseline has.
  int Run(const std::string& test, const std::vector<std::string>& keys);

 private:
  struct Ending {
    std::vector<Result> results;  // that are still to be printed and written
    int status = kExitFine;       // apart from those
  };

  TestRun RunGoogleTest(const std::string& test);
  Ending LaunchGoogleTest(const std::string& test, const std::vector<std::string>& keys);
  Ending LaunchInTool(const std::string& test, const std::vector<std::string>& keys);

  Suite suite_;
  SharedByTests shared_;
  std::optional<TestProcesses> processes_;
};

// The same for one test that ctest has started this process for.
int RunLaunch(const fs::path& suite_file, const std::string& test,
              const std::vector<std::string>& keys);

}  // namespace peakgate
