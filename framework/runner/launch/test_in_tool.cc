#include "runner/launch/test_in_tool.h"

#include <fmt/format.h>
#include <algorithm>
#include <vector>
#include "core/results/result_files.h"
#include "gate/causes/find_causes.h"
#include "gate/regression/kernel_check.h"
#include "gate/regression/regression.h"
#include "machine/lock/machine_lock.h"
#include "runner/launch/assertion_in_tool.h"
#include "runner/launch/benchmark_checks.h"
#include "runner/results/exit_status.h"
#include "sides/todays_program.h"
#include "store/project/origin.h"
#include "subjects/command/command_subject.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

std::vector<Result> JudgeKernelCheck(const Suite& suite, ProjectCache& projects,
                                     const std::string& test) {
  return {JudgeInTool(suite, projects, {.test = test, .key = test, .assertion = "KERNEL_CHECK"},
                      JudgeKernels)};
}

// Then no commit can change it, and the gate would pass whatever happened.
void WarnIfNothingIsReplayed(Assertion& assertion) {
  const std::set<fs::path> used = assertion.files.Inputs();
  const auto is_own = [&](const fs::path& file) {
    return fs::is_regular_file(file) && BelongsToProject(file, assertion.project.suite);
  };
  if (!assertion.result.figures.contains("pairs") || std::any_of(used.begin(), used.end(), is_own))
    return;
  assertion.result.notices.emplace_back(
      "the command used no file of the project, so the old and new versions ran the same code");
  assertion.result.Add(
      "warning",
      "The command used no file of the project, so the old and new versions ran the same code. Run "
      "the project from its source or build folder, not from where it is installed.");
}

std::vector<Result> JudgeCommand(const Suite& suite, ProjectCache& projects,
                                 const std::string& test) {
  std::optional<CommandSubject> subject;
  return {JudgeInTool(suite, projects, {.test = test, .key = test, .assertion = kNoRegression},
                      [&](Assertion& assertion) {
                        assertion.subject =
                            &subject.emplace(assertion.project, SuiteCommand(suite));
                        assertion.inspect = [&] { return subject->Inspect(); };
                        StartEvidence(assertion);
                        subject->AllowForLongRuns(assertion.project.settings);
                        JudgeRegression(assertion, std::nullopt);
                        WarnIfNothingIsReplayed(assertion);
                      })};
}

}  // namespace

int RunTestInTool(const Suite& suite, ProjectCache& projects, const std::string& test) {
  const std::optional<RecordingRequest> recording = CurrentRecordingRequest();
  Result placeholder = PlaceholderFor(suite.name, test, HashOfBuild(suite));
  if (!recording) {
    StampOrigin(placeholder, suite);
    ClearResults(suite.build_dir, suite.name, test);
    WritePlaceholder(suite.build_dir, placeholder);
  }
  const std::optional<FileLock> lock = LockMachine();
  bool failed = false;
  bool unjudged = false;
  auto judge = suite.kernel_check ? JudgeKernelCheck : gbench::JudgeBenchmark;
  if (!suite.command.empty()) judge = JudgeCommand;
  for (Result& result : judge(suite, projects, test)) {
    result.build = placeholder.build;
    fmt::print("{}: {}\n", NameOf(result.verdict), MessageOf(result));
    if (!recording) {
      StampOrigin(result, suite);
      WriteResult(suite.build_dir, result);
    }
    failed |= result.verdict == Verdict::kFail;
    unjudged |= !IsJudged(result.verdict);
  }
  if (!recording) RemovePlaceholder(suite.build_dir, placeholder);
  if (failed) return kExitFailure;
  return unjudged ? kExitSkipped : kExitFine;
}

}  // namespace peakgate
