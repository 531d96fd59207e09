#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "scratch_consumer.h"

namespace peakgate::accuracy {

struct TimedRun {
  ExitStatus status;
  double seconds = 0;
  double peak_bytes = 0;  // of the command's own process
  std::string output;
  std::vector<Result> results;
};

// A project of its own, with one recorded suite of many tests.
class LargeSuite {
 public:
  // Builds and records it, unless that was done with the same inputs. `consumer` must outlive it.
  LargeSuite(const ScratchConsumer& consumer, const fs::path& work_dir, int tests,
             const std::vector<std::string>& workloads, const Variables& while_recording = {});

  // Of the recording, where this run made it.
  const std::optional<TimedRun>& recording() const { return recording_; }

  // Each first puts the variant's library into the build folder, as rebuilding it would.
  TimedRun RunTool(const std::string& variant, std::vector<std::string> arguments,
                   bool skips_unchanged) const;
  TimedRun RunCtest(const std::string& variant) const;

 private:
  Command CommandFor(std::vector<std::string> arguments) const;
  TimedRun Run(const std::string& variant, const Command& command) const;

  const ScratchConsumer* consumer_;
  fs::path root_;
  fs::path build_ = root_ / "build";
  fs::path tool_;
  std::optional<TimedRun> recording_;
};

}  // namespace peakgate::accuracy
