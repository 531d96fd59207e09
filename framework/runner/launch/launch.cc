#include "runner/launch/launch.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "core/results/result_files.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "reports/measurements.h"
#include "runner/gone/gone.h"
#include "runner/gone/gone_workloads.h"
#include "runner/launch/test_in_tool.h"
#include "runner/results/exit_status.h"
#include "runner/results/run_id.h"
#include "sides/old_side.h"
#include "sides/todays_program.h"
#include "store/project/origin.h"
#include "store/recording/capture.h"

namespace peakgate {
namespace {

// What went wrong that the test could not report by itself; empty if nothing did.
std::string SilentFault(const TestRun& run) {
  const auto& [status, outcome, timed_out, why_again] = run;
  if (timed_out) return "ran out of the time that its TIMEOUT allows";
  if (!outcome) return fmt::format("{} before the test ended", Describe(status));
  if (outcome->failed > 0) {
    return outcome->failures_written > 0 ? "" : "failed a check";
  }
  if (!status.ok()) return fmt::format("{} after the test", Describe(status));
  return outcome->ran == 0 && outcome->skipped == 0 ? "did not run the test" : "";
}

// A global set-up that skips keeps the test from starting, and so from reporting itself.
int ReportGlobalSkip(const Suite& suite, Result result) {
  const bool strict = OpenProject(suite).settings.strict;
  result.verdict = strict ? Verdict::kFail : Verdict::kSkipped;
  result.brief = "skipped by a global set-up";
  result.summary = fmt::format("{} was {}.", result.test, result.brief);
  if (strict) result.Add("cause", "PEAKGATE_STRICT makes a skipped perf test a failure.");
  fmt::print("{}\n", MessageOf(result));
  WriteResult(suite.build_dir, result);
  return strict ? kExitFailure : kExitSkipped;
}

// Whether ctest writes a Test.xml. It leaves a tag in its folder before any test starts.
bool WritesDashboard(const Suite& suite) {
  std::error_code absent;
  for (fs::path folder = fs::current_path(absent); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / "Testing/TAG", absent)) return true;
  }
  return GetVariable("DASHBOARD_TEST_FROM_CTEST") ||
         fs::exists(suite.build_dir / "Testing/TAG", absent);
}

// Under --output-on-failure they would bury the message, so there they are printed only for use.
void PrintMeasurements(const Suite& suite, const std::string& test, bool failed) {
  if (!IsUnderCtest() || (failed && !WritesDashboard(suite))) return;
  fmt::print("{}", FormatCtestMeasurements(ReadResultsOf(suite.build_dir, suite.name, test)));
}

void AcceptTest(const RecordingRequest& recording, const Suite& suite, const std::string& test,
                std::vector<std::string> expected) {
  Capture capture = TakePendingCapture(recording.folder, suite.name, test);
  std::erase_if(expected, [&](const std::string& key) { return capture.reached.contains(key); });
  if (!recording.new_only && !capture.has_skip) AcceptRemovals(suite, expected, capture);
  AcceptCapture(recording.folder, capture);
}

int ReportNotReached(const Suite& suite, const std::string& test,
                     const std::vector<std::string>& expected) {
  if (expected.empty()) return kExitFine;
  const std::vector<std::string> keys =
      KeysNotReached(expected, ReadResultsOf(suite.build_dir, suite.name, test));
  if (keys.empty()) return kExitFine;
  const Project project = OpenProject(suite);
  std::vector<Result> results;
  for (const std::string& key : keys) {
    const std::optional<Baseline> recorded = FindRecorded(project, key);
    if (!recorded || !WouldRunHere(project, key, *recorded)) continue;
    results.push_back(GoneResult(project, key, recorded->commit, "its test no longer reaches it"));
    results.back().test = test;
  }
  return PublishGone(suite, results);
}

}  // namespace

Launcher::Launcher(Suite suite, const LaunchOptions& options) : suite_(std::move(suite)) {
  if (IsGoogleTest(suite_)) processes_.emplace(suite_, options, shared_);
}

// Runs it a second time where its set-up holds something that a worker needs too.
TestRun Launcher::RunGoogleTest(const std::string& test) {
  TestRun first = processes_->Run(test, /*replays_ahead=*/false);
  if (first.why_again.empty()) return first;
  fmt::print(
      "peakgate: {}, so the test is restarted, and compared with the baseline before its set-up.\n",
      first.why_again);
  std::fflush(stdout);
  if (const std::optional<RecordingRequest> recording = CurrentRecordingRequest()) {
    TakePendingCapture(recording->folder, suite_.name, test);
    ClearResults(recording->folder, suite_.name, test);
  } else {
    ClearResults(suite_.build_dir, suite_.name, test);
  }
  return processes_->Run(test, /*replays_ahead=*/true);
}

int Launcher::LaunchGoogleTest(const std::string& test, const std::vector<std::string>& keys) {
  const std::optional<RecordingRequest> recording = CurrentRecordingRequest();
  Result fault = PlaceholderFor(suite_.name, test, HashOfBuild(suite_));
  if (!recording) {
    StampOrigin(fault, suite_);
    ClearResults(suite_.build_dir, suite_.name, test);
    WritePlaceholder(suite_.build_dir, fault);
  }
  // For the whole test, since its set-up would disturb another's measuring.
  const std::optional<FileLock> lock = LockMachine();
  const TestRun run = RunGoogleTest(test);
  const std::optional<Outcome>& outcome = run.outcome;
  if (!recording) RemovePlaceholder(suite_.build_dir, fault);

  if (const std::string what = SilentFault(run); !what.empty()) {
    fault.summary = fmt::format("{}: the test program {}.", test, what);
    fault.brief = what;
    fmt::print("{}\n", MessageOf(fault));
    if (!recording) WriteResult(suite_.build_dir, fault);
    return kExitFailure;
  }
  if (outcome->failed > 0) return kExitFailure;
  if (outcome->ran == 0 && !recording) return ReportGlobalSkip(suite_, fault);
  if (recording) {
    AcceptTest(*recording, suite_, test, outcome->skipped > 0 ? std::vector<std::string>() : keys);
  } else if (const int gone = ReportNotReached(suite_, test, keys); gone != kExitFine) {
    return gone;
  }
  return outcome->skipped > 0 ? kExitSkipped : kExitFine;
}

int Launcher::Run(const std::string& test, const std::vector<std::string>& keys) {
  return processes_ ? LaunchGoogleTest(test, keys) : RunTestInTool(suite_, shared_.projects, test);
}

int RunLaunch(const fs::path& suite_file, const std::string& test,
              const std::vector<std::string>& keys) {
  JoinCtestRun();
  const Suite suite = ReadSuite(suite_file);
  // A tool that the test starts is left an orphan, and a container may have no init to reap it.
  AdoptOrphans();
  const int status = Launcher(suite, {}).Run(test, keys);
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  if (!CurrentRecordingRequest()) PrintMeasurements(suite, test, status == kExitFailure);
  return status;
}

}  // namespace peakgate
