#include <fmt/chrono.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "commands/commands.h"
#include "commands/fresh_build.h"
#include "commands/records_in_use.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/full_environment.h"
#include "elf/libraries.h"
#include "reports/table.h"
#include "runner/suites/suite_run.h"
#include "sides/cache/cache.h"
#include "sides/dependencies.h"
#include "sides/old_side.h"
#include "sides/rebuild/changed_settings.h"
#include "sides/snapshot/snapshot.h"
#include "store/recording/capture.h"
#include "store/records/store.h"

namespace peakgate {
namespace {

constexpr std::size_t kMaxReasonBytes = 1000;

RecordingRequest::Scope ScopeOf(const RecordOptions& options) {
  if (options.improved) return RecordingRequest::Scope::kImproved;
  return options.new_only ? RecordingRequest::Scope::kNew : RecordingRequest::Scope::kAll;
}

SuiteRun RunTestsForRecord(const std::vector<Suite>& suites, const RecordingRequest& request) {
  const SurroundingsKeeper keeper;
  WriteRecordingRequest(request);
  ::setenv(kRecordingVariable, request.folder.c_str(), 1);
  return RunSuites(suites, {});
}

// Why it is right that nothing was recorded. Null where it is not.
const char* WhyNothingWasNeeded(const RecordOptions& options, const Project& project) {
  if (options.improved) return "no workload is faster than its baseline";
  if (options.new_only) return "every workload has a baseline";
  return project.settings.base ? "nothing is slower than the base revision" : nullptr;
}

void AddMissing(std::vector<std::string>& to, const std::vector<std::string>& from) {
  for (const std::string& file : from) {
    if (std::find(to.begin(), to.end(), file) == to.end()) to.push_back(file);
  }
}

// A record is of use without its snapshot, since the commit can be rebuilt.
std::string TrySnapshot(const Project& project, const std::string& head, const RecordedUse& use) {
  if (!WhyNoSnapshot(project.suite).empty()) return "";
  try {
    const TakenSnapshot snapshot = TakeSnapshot(project, head, use);
    for (const std::string& note : snapshot.notes) fmt::print("note: {}\n", note);
    return snapshot.id;
  } catch (const std::exception& error) {
    fmt::print("warning: no snapshot of {}, so its baseline will be rebuilt: {}\n",
               project.suite.name, error.what());
    return "";
  }
}

// A suite's workloads on one fingerprint.
struct HardwareShare {
  GpuPlacement placement;
  std::map<Variables, Recording> by_variables;  // tests may differ in their ENVIRONMENT
};

// One for the CPU, and one for each choice of GPUs. They share a snapshot.
std::vector<Record> MakeRecords(const Project& project, const std::string& head,
                                const std::vector<const Capture*>& captures,
                                const std::string& reason, fs::file_time_type start) {
  RecordedUse use{.start = start};
  LoadedLibraries& libraries = use.libraries;
  std::map<std::string, int> removed;
  std::map<std::string, HardwareShare> shares;
  bool replayed = false;
  for (const Capture* one : captures) {
    const Capture& capture = *one;
    AddMissing(libraries.linked, capture.libraries.linked);
    AddMissing(libraries.opened, capture.libraries.opened);
    use.examined.insert(capture.examined.begin(), capture.examined.end());
    use.read.insert(capture.files.begin(), capture.files.end());
    use.code.insert(capture.code.begin(), capture.code.end());
    removed.insert(capture.removed.begin(), capture.removed.end());
    for (const auto& [key, figures] : capture.workloads) {
      const GpuPlacement placement =
          capture.gpus.contains(key) ? capture.gpus.at(key) : GpuPlacement{project.fingerprint};
      HardwareShare& share = shares[placement.fingerprint.id];
      share.placement = placement;
      Recording& recording = share.by_variables[capture.variables];
      recording.workloads[key] = figures;
      recording.inputs.insert(capture.inputs.begin(), capture.inputs.end());
      replayed |= figures.replayed;
    }
  }
  if (!removed.empty()) {
    HardwareShare& share = shares[project.fingerprint.id];
    share.placement = {project.fingerprint};
    if (share.by_variables.empty()) share.by_variables.emplace();
    share.by_variables.begin()->second.removed = removed;
  }
  const std::string snapshot = replayed ? TrySnapshot(project, head, use) : "";
  const std::string source_hash = project.repository->SourceHash(head, project.settings.baselines);
  std::vector<Record> records;
  for (auto& [id, share] : shares) {
    records.push_back({.suite = project.suite.name,
                       .commit = head,
                       .source_hash = source_hash,
                       .fingerprint = share.placement.fingerprint});
    for (auto& [variables, recording] : share.by_variables) {
      recording.time = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
      recording.reason = reason;
      recording.environment =
          FullEnvironment(project.suite, AllOf(libraries), variables, BlasQuestion::kAnyLibrary);
      recording.environment.options = OptionsOf(project.suite);
      recording.environment.dependencies = DependenciesOf(project, use.read);
      recording.environment.packages =
          VersionsInUse(project.suite, {.read = use.read, .examined = use.examined}, libraries);
      recording.environment.gpu_driver = share.placement.driver;
      recording.snapshot = snapshot;
      records.back().recordings.push_back(std::move(recording));
    }
  }
  return records;
}

std::string AgainstLast(const Record& record, const StoredFigures& figures, const Baseline* last,
                        bool has_base) {
  if (figures.error) return "reports an error: " + Printable(*figures.error);
  if (figures.kernels > 0) return FormatCount(figures.kernels, "kernel");
  if (last == nullptr || !last->record || !HasAmount(last->record->figures)) return "new";
  const RecordedBaseline& before = *last->record;
  const std::string commit = ShortCommit(last->commit);
  const MetricDescriptor& metric = MetricOf(figures);
  const auto change = [&](double ratio) { return FormatChange(metric.Shown(ratio)); };
  if (before.figures.work != figures.work)
    return fmt::format("its declared work changed since {}", commit);
  if (figures.ratio && (last->distance != 0 || last->sources_differ)) {
    return fmt::format("{} against {}, replayed",
                       change(figures.since_base ? figures.since_base->ratio : *figures.ratio),
                       has_base ? "the base revision" : commit);
  }
  if (before.fingerprint.id != record.fingerprint.id) {
    return fmt::format("{} was recorded on other hardware", commit);
  }
  return fmt::format("{} (was {} at {})",
                     change(metric.Ratio(before.figures.amount, figures.amount)),
                     metric.format(before.figures.amount), commit);
}

void PrintChanges(const Record& record, const std::map<std::string, Baseline>& before,
                  bool has_base) {
  std::vector<Row> rows = {{"", "workload", "a call", "against the last record"}};
  std::set<std::string> changes;
  for (const Recording& recording : record.recordings) {
    for (const auto& [key, count] : recording.removed) rows.push_back({"", key, "", "gone"});
    for (const auto& [key, figures] : recording.workloads) {
      const Baseline* last = before.contains(key) ? &before.at(key) : nullptr;
      rows.push_back({"", key, HasAmount(figures) ? MetricOf(figures).format(figures.amount) : "",
                      AgainstLast(record, figures, last, has_base)});
      if (last == nullptr || !last->record) continue;
      for (const Difference& change :
           Differences(last->record->environment, recording.environment)) {
        changes.insert(change.text);
      }
    }
  }
  fmt::print("{}", FormatTable(rows));
  for (const std::string& change : changes) fmt::print("  changed: {}\n", Printable(change));
}

void StoreCaptures(Project project, const std::string& head,
                   const std::vector<const Capture*>& captures, const std::string& reason,
                   fs::file_time_type start) {
  for (const Record& record : MakeRecords(project, head, captures, reason, start)) {
    project.fingerprint = record.fingerprint;
    std::map<std::string, Baseline> before;
    try {
      before = AcceptedBaselines(project);
    } catch (const Error& error) {
      fmt::print("warning: {}\n", error.what());  // a new record is one way past a damaged one
    }
    const fs::path file = AddRecord(project.settings.baselines, record);
    fmt::print("\nRecorded {} at {} in {}\n", record.suite, ShortCommit(head), file.string());
    PrintChanges(record, before, project.settings.base.has_value());
  }
}

void TrimAfterRecording(const Project& project) {
  try {
    TrimCache(project.settings.cache, project.settings.cache_limit_bytes,
              FindRecordsInUse(project).snapshots);
  } catch (const std::exception& error) {
    fmt::print("warning: the cache was not trimmed: {}\n", error.what());
  }
}

}  // namespace

int RunRecord(const BuildChoice& build, const RecordOptions& options) {
  if (options.reason.size() > kMaxReasonBytes) {
    throw Error("--reason is longer than the limit of {} bytes", kMaxReasonBytes);
  }
  const Project first = OpenProject(SuitesIn(build.build_dir, build.configuration).front());
  const std::string head = RequireCleanHead(first);
  fmt::print("Checking that the build matches {}\n", ShortCommit(head));
  RequireFreshBuild(build);
  const std::vector<Suite> suites = SuitesIn(build.build_dir, build.configuration);
  if (!options.allow_unoptimized) {
    for (const Suite& suite : suites) RequireSameKindOfBuild(OpenProject(suite));
  }
  const std::string measured_build = HashOfBuild(suites);

  fmt::print("Recording {} on {}\n", ShortCommit(head), first.fingerprint.id);
  const TemporaryFolder folder(build.build_dir / "peakgate", "recording-");
  const fs::file_time_type start = fs::last_write_time(folder.path());  // by the files' own clock
  const SuiteRun run = RunTestsForRecord(suites, {folder.path(), options.tests, ScopeOf(options)});
  if (RequireCleanHead(first) != head || HashOfBuild(suites) != measured_build) {
    throw Error("HEAD or the build changed while recording; nothing was recorded");
  }

  const bool passed = !run.failed;
  if (options.improved && !passed) {
    // The one that failed may have no record, and so be held to the newest of any other.
    fmt::print("\nNothing was recorded, since a test failed.\n");
    return kExitFailure;
  }
  const std::vector<Capture> captures = ReadAcceptedCaptures(folder.path());
  for (const Suite& suite : suites) {
    std::vector<const Capture*> own;
    for (const Capture& capture : captures) {
      if (capture.suite == suite.name) own.push_back(&capture);
    }
    if (!own.empty()) StoreCaptures(ProjectCache().Open(suite), head, own, options.reason, start);
  }
  if (captures.empty()) {
    const char* why = passed && run.ran > 0 ? WhyNothingWasNeeded(options, first) : nullptr;
    if (why != nullptr) {
      fmt::print("\nNothing was recorded: {}.\n", why);
      return kExitFine;
    }
    fmt::print(
        "\nNothing was recorded; no test that matches both passed and measured a workload.\n");
    return kExitFailure;
  }
  TrimAfterRecording(first);
  if (!passed) fmt::print("\nThe tests that failed above were not recorded.\n");
  fmt::print("\nCommit {} to share the baseline.\n", first.settings.baselines.string());
  return passed ? kExitFine : kExitFailure;
}

}  // namespace peakgate
