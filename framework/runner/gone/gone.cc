// The ctest entry that finds the workloads whose tests were deleted or disabled.

#include "runner/gone/gone.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/results/result_files.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "reports/verdicts/result_of.h"
#include "runner/gone/gone_workloads.h"
#include "runner/results/conclusion.h"
#include "runner/results/exit_status.h"
#include "runner/results/run_id.h"
#include "sides/old_side.h"
#include "sides/tree/tree_lease.h"
#include "store/recording/capture.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

Result GoneResult(const Project& project, const std::string& key, const std::string& commit) {
  return ResultOfInterruption(project, {project.suite.name, kGoneTest, "", key, kGoneWorkload},
                              {Reason::kTestGone, commit});
}

// The base revision, where no record speaks for it or for a later commit.
std::optional<Baseline> UnrecordedBase(const Project& project) {
  if (!project.settings.base || !project.settings.replay) return std::nullopt;
  const auto baselines = FindAllBaselines(project.repository.get(), QueryFor(project));
  if (baselines.size() != 1 || baselines.begin()->second.distance == 0) return std::nullopt;
  return baselines.begin()->second;
}

std::set<std::string> TestsOnlyAt(const Project& project, const Baseline& base) {
  const OldSide old_side = ChooseOldSide(project, base, [](const std::string& /*line*/) {});
  if (!old_side.program) return {};
  const OldProgram& program = *old_side.program;
  Suite old = program.suite;
  old.test_filter = project.suite.test_filter;
  old.peak_words.clear();
  std::set<std::string> tests;
  try {
    // Its main runs, and so may write.
    const TreeLease lease(program, {});
    Command start = CommandFor(program, project.suite, ListingCommand(project.suite));
    std::optional<Tracer> tracer;
    if (CanTrace()) tracer.emplace(GuardFor(program, project.repository.get())).Follow(start);
    tests = ListTests(old, start);
  } catch (const Error& error) {
    fmt::print("warning: the base revision's tests are not known: {}\n", error.what());
  }
  const std::set<std::string> today = ListTestsUnfiltered(project.suite);
  std::erase_if(tests, [&](const std::string& test) {
    return IsDisabled(test) || today.contains(test) ||
           WasRenamed(TestsRenamedSince(project, base.commit), test);
  });
  return tests;
}

}  // namespace

bool MayHaveGoneTests(const Project& project, const std::map<std::string, Baseline>& baselines,
                      const std::set<std::string>& tests) {
  return !KeysWithoutTest(project, baselines, tests).empty() ||
         (!CurrentRecordingRequest() && UnrecordedBase(project));
}

void AcceptRemovals(const Suite& suite, const std::vector<std::string>& keys, Capture& capture) {
  if (keys.empty()) return;
  const Project project = ProjectCache().Open(suite);
  for (const std::string& key : keys) {
    const std::optional<Baseline> recorded = FindRecorded(project, key);
    if (recorded && IsGone(project, key, *recorded)) {
      capture.removed[key] = std::max(recorded->record->figures.changes, 1) + 1;
    }
  }
}

int JudgeGoneTests(const Suite& suite) {
  const Project project = ProjectCache().Open(suite);
  const std::optional<FileLock> lock = LockMachine();
  const std::map<std::string, Baseline> baselines = AcceptedBaselines(project);
  std::vector<std::string> keys = KeysWithoutTest(project, baselines, ListTests(suite));

  if (const std::optional<RecordingRequest> recording = CurrentRecordingRequest()) {
    std::erase_if(keys, [&](const std::string& key) {
      return !ChoosesTest(recording->tests, suite.name, baselines.at(key).record->figures.test);
    });
    Capture capture{suite.name, kGoneTest};
    AcceptRemovals(suite, keys, capture);
    AcceptCapture(recording->folder, capture);
    return kExitFine;
  }

  ClearResults(suite.build_dir, suite.name, kGoneTest);
  const std::optional<Baseline> base = UnrecordedBase(project);
  std::set<std::string> of_base = base ? TestsOnlyAt(project, *base) : std::set<std::string>();
  std::vector<Result> results;
  for (const std::string& key : keys) {
    const Baseline& baseline = baselines.at(key);
    if (!IsGone(project, key, baseline)) continue;
    results.push_back(GoneResult(project, key, baseline.commit));
    of_base.erase(baseline.record->figures.test);
  }
  for (const std::string& test : of_base)
    results.push_back(GoneResult(project, test, base->commit));
  for (Result& result : results) {
    fmt::print("{}\n", MessageOf(result));
    Publish(suite, result);
  }
  return ExitStatusOf(results);
}

int RunGone(const fs::path& suite_file) {
  JoinCtestRun();
  return JudgeGoneTests(ReadSuite(suite_file));
}

}  // namespace peakgate
