#include "sides/old_side.h"

#include <fmt/format.h>

#include <limits>

#include "core/settings/suite_list.h"
#include "core/system/paths.h"
#include "observe/tracer/tracer.h"
#include "sides/changes/renamed_tests.h"
#include "sides/changes/test_files.h"
#include "sides/changes/tokens.h"
#include "sides/rebuild/rebuild_entry.h"
#include "sides/snapshot/snapshot.h"
#include "sides/tree/fixtures.h"
#include "store/records/store.h"

namespace peakgate {
namespace {

Environment BuildOf(const Suite& suite) { return DescribeEnvironment(suite, {}, {}); }

std::string MismatchWith(const Baseline& baseline, const Suite& suite) {
  return baseline.record ? BuildMismatch(baseline.record->environment, BuildOf(suite)) : "";
}

// A binary built for another CPU or GPU may not run here, or may run other code than a rebuild
// would. Outside an assertion, today's GPU is not known.
bool SnapshotFits(const Project& project, const Baseline& baseline) {
  if (!baseline.record || baseline.record->snapshot.empty()) return false;
  const Fingerprint& recorded = baseline.record->fingerprint;
  const Fingerprint& today = project.fingerprint;
  return recorded.cpu == today.cpu &&
         (recorded.gpu.empty() || today.gpu.empty() || recorded.gpu == today.gpu);
}

RebuildRequest RequestFor(const Project& project, const std::string& commit,
                          const Progress& progress) {
  return {.repository = project.repository.get(),
          .commit = commit,
          .today = project.suite,
          .cache = project.settings.cache,
          .cache_limit_bytes = project.settings.cache_limit_bytes,
          .run_id = ThisRunId(),
          .progress = progress,
          .jobs = project.fingerprint.usable_cores,
          .cpu = project.fingerprint.cpu};
}

std::optional<fs::path> EarlierPlaceOf(const Project& project, const std::string& commit) {
  const auto changed = FilesChangedSince(project, commit);
  const std::string name = project.repository->PathInTree(
      project.suite.source_dir / (IsListed(project.suite) ? "peakgate.json" : "CMakeLists.txt"));
  const fs::path before = changed ? changed->NameBefore(name) : name;
  if (before == name || before.filename() != fs::path(name).filename()) return std::nullopt;
  return before.parent_path();
}

// Today's tests call a function that was renamed by its earlier name. A test of the same name keeps
// its own, since no parenthesis follows that.
TestSources WithEarlierNames(TestSources sources, const RenamedTests& renamed) {
  std::string macros;
  for (const auto& [is, was] : renamed.functions)
    macros += fmt::format("#define {}(...) {}(__VA_ARGS__)\n", is, was);
  if (macros.empty()) return sources;
  for (auto& [name, text] : sources) {
    if (IsTestCode(TokensOf(text))) text = fmt::format("{}#line 1\n{}", macros, text);
  }
  return sources;
}

// Whether the user's options give the baseline commit the kind of build that was recorded. If so,
// it is a commit since then that turned the build into another kind, and that must be judged.
bool CommitChangedTheBuild(const Project& project, const Baseline& baseline,
                           const Progress& progress) {
  if (!project.settings.replay || !HasProject(project.suite) ||
      !ObtainCommit(project, baseline.commit, progress))
    return false;
  RebuildRequest request = RequestFor(project, baseline.commit, progress);
  request.configure_only = true;
  const Rebuilt configured = Rebuild(request);
  return configured.suite && MismatchWith(baseline, *configured.suite).empty();
}

OpenedSnapshot SnapshotOf(const Project& project, const Baseline& baseline, const OldBuild& build) {
  if (build.test != TestVersion::kOwn || !SnapshotFits(project, baseline)) return {};
  const std::string why =
      build.why_no_snapshot.empty() ? WhyNoSnapshot(project.suite) : build.why_no_snapshot;
  if (!why.empty()) return {.why_unfit = why};
  return OpenSnapshot(project, baseline.record->snapshot, baseline.record->commit);
}

OldSide OpenOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                    const OldBuild& build) {
  const std::string mismatch = MismatchWith(baseline, project.suite);
  if (!mismatch.empty() && !CommitChangedTheBuild(project, baseline, progress)) {
    return {.obstacle = Obstacle::kOtherBuild, .error = mismatch};
  }
  if (!project.settings.replay) return {.obstacle = Obstacle::kSwitchedOff};
  // Also for a snapshot, since only the commit tells what else has changed.
  ObtainCommit(project, baseline.commit, progress);
  OpenedSnapshot snapshot = SnapshotOf(project, baseline, build);
  OldSide side = snapshot.program
                     ? OldSide{.method = Method::kSnapshot, .program = std::move(snapshot.program)}
                     : RebuildCommit(project, baseline.commit, build, ThisRunId(), progress);
  side.why_no_snapshot = snapshot.why_unfit;
  side.snapshot_damage = snapshot.damage;
  side.build_change = mismatch;
  return side;
}

}  // namespace

std::string WhyNoSnapshot(const Suite& suite) {
  if (!IsEverRun(suite)) return "";
  if (NeedsFixtures(suite)) return "the suite has ctest fixtures, which only a rebuild can run";
  if (!KeepsThirdPartyLibraries(suite) && !SetupListedIn(suite.source_dir).empty())
    return "the command needs the packages that \"setup\" installs";
  return CanTrace() ? "" : "this system does not allow ptrace, without which it is not safe to run";
}

const char* NameOf(Method method) {
  if (method == Method::kUnchanged) return "unchanged";
  if (method == Method::kSnapshot) return "snapshot";
  return method == Method::kRebuild ? "rebuild" : "stored";
}

bool ObtainCommit(const Project& project, const std::string& commit, const Progress& progress) {
  if (!project.repository) return false;
  if (project.repository->HasCommit(commit)) return true;
  return Remember(project, "fetched " + commit, [&]() -> std::shared_ptr<FileLock> {
           try {
             const RebuildRequest request = RequestFor(project, commit, progress);
             const fs::path root = CacheRoot(request.cache);
             const RebuildEntry entry = EnterEntry(
                 root, root / kTreesFolder / KeyOfTree(root, {{"fetched", commit}}), request);
             const fs::path folder = entry.folder / "repository";
             const fs::path done = entry.folder / "fetched";
             RunOnce(
                 entry, "fetch", request, [&] { return PathExists(done); },
                 [&](bool /*failed_before*/) {
                   RemoveFolder(folder);
                   project.repository->Fetch(commit, folder);
                   WriteFileAtomically(done, "");
                 });
             project.repository->AddFetched(commit, folder);
             return entry.in_use;
           } catch (const std::exception&) {
             return nullptr;
           }
         }) != nullptr;
}

Baseline WithRecordedCommit(const Project& project, Baseline baseline, const Progress& progress) {
  if (baseline.sources_differ && !baseline.NeedsStandIn() && !baseline.IsBase() &&
      project.settings.replay && ObtainCommit(project, baseline.record->commit, progress)) {
    baseline.commit = baseline.record->commit;
  }
  return baseline;
}

OldSide RebuildCommit(const Project& project, const std::string& commit, const OldBuild& build,
                      const std::string& run_id, const Progress& progress) {
  if (!HasProject(project.suite)) return {.obstacle = Obstacle::kNoProject};
  if (!ObtainCommit(project, commit, progress)) return {.obstacle = Obstacle::kNoCommit};
  RebuildRequest request = RequestFor(project, commit, progress);
  request.run_id = run_id;
  request.options = build.options;
  request.edits = build.edits;
  request.project = EarlierPlaceOf(project, commit);
  if (build.test != TestVersion::kOwn) {
    const auto tests = TestFilesSince(project, commit);
    TestSources sources = build.test == TestVersion::kTodays ? TestSources() : tests->helpers;
    sources.insert(tests->files.begin(), tests->files.end());
    request.todays_test = WithEarlierNames(sources, TestsRenamedSince(project, commit));
  }
  Rebuilt rebuilt = Rebuild(request);
  OldSide side{.program = std::move(rebuilt.program),
               .rebuilt = rebuilt.suite,
               .error = rebuilt.failure,
               .first_error = rebuilt.first_error,
               .gone_suites = rebuilt.gone_suites,
               .own_sources = rebuilt.own_sources};
  if (side.program) {
    side.method = Method::kRebuild;
  } else {
    side.obstacle = rebuilt.lacks_suite ? Obstacle::kNoSuite : Obstacle::kBuildFailed;
  }
  return side;
}

OldSide ChooseOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                      const OldBuild& build) {
  std::string key = fmt::format("old side {} {} {} {}", baseline.commit, project.fingerprint.id,
                                static_cast<int>(build.test), build.why_no_snapshot);
  if (const auto& record = baseline.record)
    key += record->file.native() + record->time + record->snapshot;
  for (const auto& [name, value] : build.options)
    key += fmt::format(" {}={}", name, value.value_or("?"));
  return Remember(project, key, [&] { return OpenOldSide(project, baseline, progress, build); });
}

std::optional<Baseline> BaselineOfNewWorkload(const Project& project) {
  if (!project.repository) return std::nullopt;
  return Remember(project, "baseline of new workloads", [&] {
    BaselineQuery query = QueryFor(project);
    constexpr int kFar = std::numeric_limits<int>::max();
    std::optional<Baseline> nearest;
    const auto look_in = [&](const std::string& suite) {
      query.suite = suite;
      for (const auto& [key, baseline] : FindAllBaselines(project.repository.get(), query)) {
        // One beyond the cut of a shallow clone has no distance.
        if (!nearest || baseline.distance.value_or(kFar) < nearest->distance.value_or(kFar)) {
          nearest = baseline;
        }
      }
    };
    look_in(project.suite.name);
    if (nearest) return nearest;
    std::set<std::string> suites;
    for (const RecordFile& file : ListRecords(query.store)) suites.insert(file.suite);
    for (const std::string& suite : suites) look_in(suite);
    return nearest;
  });
}

bool MayNeedRebuild(const Project& project, const Baseline& baseline) {
  if (!project.settings.replay || (baseline.record && !baseline.record->figures.replayed)) {
    return false;
  }
  const bool has_snapshot = SnapshotFits(project, baseline) &&
                            WhyNoSnapshot(project.suite).empty() &&
                            HasSnapshot(project.settings.cache, baseline.record->snapshot);
  return !has_snapshot && HasProject(project.suite);
}

}  // namespace peakgate
