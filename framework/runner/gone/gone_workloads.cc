#include "runner/gone/gone_workloads.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/system/text.h"
#include "gate/replayed_side.h"
#include "sides/old_side.h"
#include "store/recording/capture.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Format 1 could not hold a removal. There, a later record of the others accepted it.
bool IsSuperseded(const Baseline& baseline, std::optional<int> farthest_in_use) {
  return baseline.record->figures.changes == 0 && farthest_in_use &&
         baseline.distance > farthest_in_use;
}

void PrintProgress(const std::string& line) { fmt::print("peakgate: {}\n", line); }

bool HasAnotherName(const Project& project, const std::string& key, const Baseline& recorded) {
  const Baseline baseline = WithRecordedCommit(project, recorded, PrintProgress);
  if (!ObtainCommit(project, baseline.commit, PrintProgress)) return false;
  if (WasRenamed(TestsRenamedSince(project, baseline.commit), key)) return true;
  // A stand-in may hold the rename itself.
  if (!baseline.IsOtherCode()) return false;
  const std::optional<std::string> parent = project.repository->FirstParent(baseline.commit);
  return parent && WasRenamed(TestsRenamedSince(project, *parent), key);
}

// Nothing where it cannot be asked.
std::optional<bool> OldProgramRunsIt(const Project& project, const std::string& key,
                                     const Baseline& recorded) {
  if (!recorded.record->figures.replayed) return std::nullopt;
  const OldSide old_side =
      ChooseOldSide(project, FindBaseline(project, key).baseline.value_or(recorded), PrintProgress);
  if (!old_side.program) return std::nullopt;
  const Command today = SuiteCommand(project.suite);
  const StoredFigures& figures = recorded.record->figures;
  try {
    const std::unique_ptr<Subject> subject =
        KindOf(project.suite)
            .open(project,
                  {{figures.test, key},
                   Seconds(figures.metric.empty() ? figures.amount : 0),
                   Seconds(1)},
                  today);
    const ReplayedSide replayed(project, *subject, *old_side.program,
                                {.start = today, .today_has_workload = false});
    return subject->MeasureAlone(replayed.side(), Budget(RealClock(), Seconds(1))).best.Ran();
  } catch (const WorkerFault& fault) {
    if (fault.kind() == WorkerFault::Kind::kLacksWorkload) return false;
  } catch (const Error&) {
    // It is the removal that is judged here, not the old program.
  }
  return std::nullopt;
}

// If so, a workload that only other CPUs have recorded is likely to need one of those.
bool HasRecordOfThisCpu(const Project& project) {
  const std::map<std::string, Baseline> baselines = AcceptedBaselines(project);
  return std::any_of(baselines.begin(), baselines.end(), [&](const auto& entry) {
    return entry.second.record->fingerprint.cpu == project.fingerprint.cpu;
  });
}

}  // namespace

std::vector<std::string> KeysWithoutTest(const Project& project,
                                         const std::map<std::string, Baseline>& baselines,
                                         const std::set<std::string>& tests) {
  const auto is_in = [](const std::set<std::string>& list, const Baseline& baseline) {
    const std::string& test = baseline.record->figures.test;
    return list.contains(test) && !IsDisabled(test);
  };
  std::optional<int> farthest_in_use;
  for (const auto& [key, baseline] : baselines) {
    if (is_in(tests, baseline)) farthest_in_use = std::max(farthest_in_use, baseline.distance);
  }
  std::optional<std::set<std::string>> unfiltered;
  std::vector<std::string> keys;
  for (const auto& [key, baseline] : baselines) {
    if (is_in(tests, baseline) || IsSuperseded(baseline, farthest_in_use)) continue;
    if (!unfiltered) unfiltered = ListTestsUnfiltered(project.suite);
    if (!is_in(*unfiltered, baseline)) keys.push_back(key);
  }
  return keys;
}

std::vector<std::string> KeysOfTest(const std::map<std::string, Baseline>& baselines,
                                    const std::string& test) {
  std::vector<std::string> keys;
  std::optional<int> nearest;
  // Each starts with the test's name.
  for (auto entry = baselines.lower_bound(test);
       entry != baselines.end() && entry->first.starts_with(test); ++entry) {
    if (entry->second.record->figures.test != test) continue;
    keys.push_back(entry->first);
    if (!nearest || entry->second.distance < nearest) nearest = entry->second.distance;
  }
  std::erase_if(keys,
                [&](const std::string& key) { return IsSuperseded(baselines.at(key), nearest); });
  return keys;
}

std::vector<std::string> KeysNotReached(std::vector<std::string> expected,
                                        const std::vector<Result>& results_of_test) {
  for (const Result& result : results_of_test) {
    if (result.assertion == kGoneWorkload) continue;
    if (result.verdict == Verdict::kFail || result.verdict == Verdict::kSkipped) return {};
    std::erase(expected, result.key);
  }
  return expected;
}

bool IsGone(const Project& project, const std::string& key, const Baseline& recorded) {
  if (!CurrentRecordingRequest() && HasAnotherName(project, key, recorded)) return false;
  const RecordedBaseline& record = *recorded.record;
  if (record.fingerprint.id == project.fingerprint.id && !project.settings.base) return true;
  return OldProgramRunsIt(project, key, recorded)
      .value_or(record.fingerprint.cpu == project.fingerprint.cpu || !HasRecordOfThisCpu(project));
}

}  // namespace peakgate
