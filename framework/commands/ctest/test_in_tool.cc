#include "commands/ctest/test_in_tool.h"

#include <fmt/core.h>
#include <vector>
#include "commands/commands.h"
#include "commands/ctest/benchmark_test.h"
#include "core/results/result_files.h"
#include "gate/causes/find_causes.h"
#include "gate/regression/kernel_check.h"
#include "machine/lock/machine_lock.h"
#include "store/snapshots/todays_program.h"

namespace peakgate {
namespace {

std::vector<Result> JudgeKernelCheck(const Suite& suite, ProjectCache& projects,
                                     const std::string& test) {
  Assertion assertion{
      .result = {.test = test, .key = test, .assertion = "KERNEL_CHECK"},
      .progress = [](const std::string& line) { fmt::print("peakgate: {}\n", line); }};
  JudgeGuarded(assertion, [&] {
    OpenProjectFor(assertion, suite, projects);
    JudgeKernels(assertion);
    if (!assertion.recorded) return;
    Capture capture;
    AddToCapture(assertion, {}, capture);
    AcceptCapture(assertion.recording->folder, capture);
  });
  if (!assertion.recording) CompleteResult(assertion);
  return {assertion.result};
}

}  // namespace

int RunTestInTool(const Suite& suite, ProjectCache& projects, const std::string& test) {
  const std::optional<RecordingRequest> recording = CurrentRecordingRequest();
  const Result placeholder = PlaceholderFor(suite.name, test, HashOfBuild(suite));
  if (!recording) {
    ClearResults(suite.build_dir, suite.name, test);
    WritePlaceholder(suite.build_dir, placeholder);
  }
  const std::optional<FileLock> lock = LockMachine();
  bool failed = false;
  bool unjudged = false;
  const auto judge = suite.kernel_check ? JudgeKernelCheck : gbench::JudgeBenchmark;
  for (Result& result : judge(suite, projects, test)) {
    result.build = placeholder.build;
    fmt::print("{}: {}\n", NameOf(result.verdict), MessageOf(result));
    if (!recording) WriteResult(suite.build_dir, result);
    failed |= result.verdict == Verdict::kFail;
    unjudged |= !IsJudged(result.verdict);
  }
  if (!recording) RemovePlaceholder(suite.build_dir, placeholder);
  if (failed) return kExitFailure;
  return unjudged ? kExitSkipped : kExitFine;
}

}  // namespace peakgate
