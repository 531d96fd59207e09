#include "large_suite.h"

#include <algorithm>
#include <thread>

#include "core/results/result_files.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "support/scratch_repository.h"

namespace peakgate::accuracy {
namespace {

double PeakBytesOf(pid_t process) {
  for (const std::string& line :
       Split(ReadSmallFile(fmt::format("/proc/{}/status", process)), '\n')) {
    if (line.starts_with("VmHWM:")) return 1024 * std::stod(line.substr(line.find(':') + 1));
  }
  return 0;
}

}  // namespace

LargeSuite::LargeSuite(const ScratchConsumer& consumer, const fs::path& work_dir, int tests,
                       const std::vector<std::string>& workloads, const Variables& while_recording)
    : consumer_(&consumer),
      root_(fs::absolute(work_dir) /
            fmt::format("large-{}-{:.8}", tests, HashText(Join(workloads, " ")))),
      tool_(consumer.prefix() / "bin/peakgate") {
  const std::string inputs = consumer.Inputs();
  if (TryReadFile(root_ / "inputs") == inputs) return;
  fmt::print(stderr, "Building and recording {} tests\n", tests);
  fs::remove_all(root_);
  fs::create_directories(root_);
  CreateConsumer(CommandFor({}), consumer.prefix(), build_,
                 {fmt::format("-DLARGE_SUITE_TESTS={}", tests),
                  "-DLARGE_SUITE_WORKLOADS=" + Join(workloads, " ")});
  GitIn(root_ / "source", {"add", "--all"});
  GitIn(root_ / "source", {"commit", "--quiet", "--message", "baseline"});
  RunChecked(CommandFor({"cmake", "--build", build_}));
  fs::copy_file(build_ / "libworkloads.so", root_ / "recorded.so");
  Command record = CommandFor({tool_, "record", "--build-dir", build_});
  record.variables.insert(while_recording.begin(), while_recording.end());
  recording_ = Run("", record);
  if (!recording_->status.ok()) throw Error("recording failed:\n{}", recording_->output);
  GitIn(root_ / "source", {"add", "--all"});
  GitIn(root_ / "source", {"commit", "--quiet", "--message", "record"});
  WriteFileAtomically(root_ / "inputs", inputs);
}

Command LargeSuite::CommandFor(std::vector<std::string> arguments) const {
  Command command{std::move(arguments), root_ / "source", CleanVariables()};
  command.variables["PEAKGATE_CACHE"] = root_ / "cache";
  return command;
}

TimedRun LargeSuite::Run(const std::string& variant, const Command& command) const {
  if (!variant.empty()) {
    fs::remove(build_ / "libworkloads.so");
    fs::copy_file(variant == "baseline" ? root_ / "recorded.so" : consumer_->Library(variant),
                  build_ / "libworkloads.so");
  }
  fs::remove_all(ResultsFolder(build_));
  TimedRun run;
  const Descriptor output = MakeMemoryFile();
  const Stopwatch stopwatch(RealClock());
  Child child(command, {.output = output.get(), .errors = output.get()});
  while (!child.HasExited()) {
    run.peak_bytes = std::max(run.peak_bytes, PeakBytesOf(child.pid()));
    std::this_thread::sleep_for(Seconds(0.02));
  }
  run.seconds = stopwatch.Elapsed().count();
  run.status = child.Wait();
  run.output = ReadMemoryFile(output);
  run.results = ReadResults(build_);
  return run;
}

TimedRun LargeSuite::RunTool(const std::string& variant, std::vector<std::string> arguments,
                             bool skips_unchanged) const {
  arguments.insert(arguments.begin(), tool_);
  arguments.insert(arguments.end(), {"--build-dir", build_});
  Command command = CommandFor(std::move(arguments));
  if (!skips_unchanged) command.variables["PEAKGATE_SKIP_UNCHANGED"] = "off";
  return Run(variant, command);
}

TimedRun LargeSuite::RunCtest(const std::string& variant) const {
  return Run(variant, CommandFor({"ctest", "--test-dir", build_, "-L", "perf"}));
}

}  // namespace peakgate::accuracy
