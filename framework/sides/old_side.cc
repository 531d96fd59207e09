#include "sides/old_side.h"

#include <fmt/format.h>

#include "observe/tracer/tracer.h"
#include "sides/rebuild/rebuild.h"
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

std::string WhyNoRebuild(const Project& project, const Baseline& baseline) {
  if (!HasProject(project.suite)) {
    return "the suite was not made by peakgate's CMake functions, nor listed in peakgate.json";
  }
  if (!project.repository || !project.repository->HasCommit(baseline.commit)) {
    return "this clone lacks the commit";
  }
  return "";
}

Rebuilt RebuildBaseline(const Project& project, const Baseline& baseline, const Progress& progress,
                        bool configure_only, bool has_todays_test = false) {
  return Rebuild({.repository = project.repository.get(),
                  .commit = baseline.commit,
                  .today = project.suite,
                  .cache = project.settings.cache,
                  .cache_limit_bytes = project.settings.cache_limit_bytes,
                  .run_id = ThisRunId(),
                  .configure_only = configure_only,
                  .progress = progress,
                  .jobs = project.fingerprint.usable_cores,
                  .cpu = project.fingerprint.cpu,
                  .has_todays_test = has_todays_test});
}

// Whether the user's options give the baseline commit the kind of build that was recorded. If so,
// it is a commit since then that turned the build into another kind, and that must be judged.
bool CommitChangedTheBuild(const Project& project, const Baseline& baseline,
                           const Progress& progress) {
  if (!project.settings.replay || !WhyNoRebuild(project, baseline).empty()) return false;
  const Rebuilt configured = RebuildBaseline(project, baseline, progress, /*configure_only=*/true);
  return configured.suite && MismatchWith(baseline, *configured.suite).empty();
}

OldSide OpenOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                    const std::string& snapshot_fault) {
  OldSide side;
  if (const std::string mismatch = MismatchWith(baseline, project.suite); !mismatch.empty()) {
    if (!CommitChangedTheBuild(project, baseline, progress)) {
      side.why_not_comparable = mismatch;
      return side;
    }
    side.warnings.push_back(fmt::format("The project's own settings changed: {}.", mismatch));
  }
  if (!project.settings.replay) {
    side.why_stored = "replay is switched off";
    return side;
  }
  std::string why_unfit = snapshot_fault;
  if (why_unfit.empty() && SnapshotFits(project, baseline)) {
    why_unfit = WhyNoSnapshot(project.suite);
    OpenedSnapshot snapshot = why_unfit.empty() ? OpenSnapshot(project, baseline.record->snapshot,
                                                               baseline.record->commit)
                                                : OpenedSnapshot{.why_unfit = why_unfit};
    if (snapshot.program) {
      side.method = Method::kSnapshot;
      side.program = std::move(snapshot.program);
      return side;
    }
    if (!snapshot.damage.empty())
      side.warnings.push_back(fmt::format("The snapshot was damaged: {}.", snapshot.damage));
    why_unfit = snapshot.why_unfit;
  }
  if (!why_unfit.empty())
    side.why_no_snapshot = fmt::format("The snapshot is not used: {}.", why_unfit);

  if (const std::string why = WhyNoRebuild(project, baseline); !why.empty()) {
    side.why_stored =
        fmt::format("there is no {}snapshot, and {}", why_unfit.empty() ? "" : "usable ", why);
    return side;
  }
  Rebuilt rebuilt = RebuildBaseline(project, baseline, progress, /*configure_only=*/false);
  if (rebuilt.program) {
    side.method = Method::kRebuild;
    side.program = std::move(rebuilt.program);

    if (rebuilt.suite) side.declared_tuning = TuningVariables(DeclaredVariables(*rebuilt.suite));
  } else if (rebuilt.lacks_suite && !baseline.record) {
    side.lacks_suite = true;
    side.why_not_comparable =
        fmt::format("it has no suite {}; the test is new", project.suite.name);
  } else {
    side.rebuild_failed = true;
    side.why_stored = "the rebuild failed";
    const char* no_suite = IsListed(project.suite)
                               ? "the commit's peakgate.json lists no such suite"
                               : "with today's CMake options, the commit has no such suite";
    side.warnings.push_back(fmt::format("THE REBUILD OF {} FAILED: {}",
                                        ShortCommit(baseline.commit),
                                        rebuilt.lacks_suite ? no_suite : rebuilt.failure));
  }
  return side;
}

}  // namespace

std::string WhyNoSnapshot(const Suite& suite) {
  if (suite.kernel_check) return "";  // nothing is run
  if (NeedsFixtures(suite)) return "the suite has ctest fixtures, which only a rebuild can run";
  return CanTrace() ? "" : "this system does not allow ptrace, without which it is not safe to run";
}

const char* NameOf(Method method) {
  if (method == Method::kUnchanged) return "unchanged";
  if (method == Method::kSnapshot) return "snapshot";
  return method == Method::kRebuild ? "rebuild" : "stored";
}

OldSide ChooseOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                      const std::string& snapshot_fault) {
  const RecordedBaseline* record = baseline.record ? &*baseline.record : nullptr;
  const std::string key =
      fmt::format("old side {} {} {} {}", baseline.commit, project.fingerprint.id, snapshot_fault,
                  record == nullptr ? "" : record->file.native() + record->time + record->snapshot);
  return Remember(project, key,
                  [&] { return OpenOldSide(project, baseline, progress, snapshot_fault); });
}

OldSide GraftOldSide(const Project& project, const Baseline& baseline, const Progress& progress) {
  return Remember(project, "graft on " + baseline.commit, [&] {
    OldSide side{.method = Method::kRebuild,
                 .why_stored = WhyNoRebuild(project, baseline),
                 .has_todays_test = true};
    if (!side.why_stored.empty()) return side;
    Rebuilt rebuilt =
        RebuildBaseline(project, baseline, progress, /*configure_only=*/false, /*grafts=*/true);
    side.program = std::move(rebuilt.program);
    side.todays_files = rebuilt.todays_files;
    side.why_stored = rebuilt.lacks_suite ? "it has no CMake project" : rebuilt.failure;
    if (!rebuilt.first_error.empty()) side.warnings.push_back(rebuilt.first_error);
    return side;
  });
}

std::optional<Baseline> BaselineOfNewWorkload(const Project& project) {
  if (!project.repository) return std::nullopt;
  return Remember(project, "baseline of new workloads", [&] {
    BaselineQuery query = QueryFor(project);
    std::optional<Baseline> nearest;
    const auto look_in = [&](const std::string& suite) {
      query.suite = suite;
      for (const auto& [key, baseline] : FindAllBaselines(project.repository.get(), query)) {
        if (baseline.distance && (!nearest || baseline.distance < nearest->distance)) {
          nearest = {.commit = baseline.commit, .distance = baseline.distance};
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
  return !has_snapshot && WhyNoRebuild(project, baseline).empty();
}

}  // namespace peakgate
