#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "store/records/environment.h"
#include "store/snapshots/cache_layout.h"
#include "store/snapshots/manifest.h"
#include "store/snapshots/objects.h"
#include "store/snapshots/snapshot.h"

namespace peakgate {
namespace {

// Which file goes where, before anything is copied.
struct SnapshotPlan {
  Manifest manifest;
  std::map<std::string, fs::path> sources;  // by place
  std::set<fs::path> programs;              // real paths of what the loader reads
  std::vector<std::string> notes;
};

// Absolute paths are kept whole, so whatever lay beside or above the executable still does.
fs::path MirrorPlace(const fs::path& path) { return kMirrorFolder / path.relative_path(); }

void PlanExecutable(SnapshotPlan& plan, const Suite& suite) {
  const fs::path executable = RealPath(suite.executable);
  plan.manifest.executable = MirrorPlace(executable);
  plan.sources[plan.manifest.executable] = executable;
  plan.programs.insert(executable);
  const fs::path description = executable.string() + ".peakgate";
  if (PathExists(description)) plan.sources[MirrorPlace(description)] = description;
}

void PlanRuntimePath(SnapshotPlan& plan, const Suite& suite, const fs::path& path,
                     const fs::path& root) {
  const bool is_folder = fs::is_directory(path);
  if (!is_folder && !fs::is_regular_file(path)) {
    throw Error("{}: no such file or folder; build it, or take it out of the RUNTIME_FILES of {}",
                path.string(), suite.name);
  }
  const std::vector<fs::path> files = is_folder ? FilesBelow(path, root) : std::vector<fs::path>();
  for (const fs::path& spelling : Spellings(path, suite)) {
    const fs::path place = MirrorPlace(spelling);
    plan.manifest.redirects[spelling] = place;
    if (!is_folder) plan.sources[place] = path;
    for (const fs::path& file : files) plan.sources[place / file] = path / file;
  }
}

// Returns the library's place in a folder that the loader searches. A plug-in whose name is taken
// can only have been opened by path, and goes below it.
std::string PlanLibrary(SnapshotPlan& plan, std::string_view folder, const fs::path& library,
                        bool opened) {
  std::string place = folder / library.filename();
  const auto [taken, is_new] = plan.sources.emplace(place, library);
  if (is_new || RealPath(taken->second) == RealPath(library)) return place;
  if (!opened) {
    throw Error("{} and {} are both linked, and a snapshot cannot tell them apart; rename one",
                taken->second.string(), library.string());
  }
  place = fs::path(folder) / HashText(library.native()) / library.filename();
  plan.sources[place] = library;
  return place;
}

// The largest go first, so that as many as possible stay.
void LeaveOutOverLimit(SnapshotPlan& plan, std::uint64_t limit_bytes) {
  std::vector<std::pair<std::uint64_t, std::string>> by_size;
  for (const auto& [place, source] : plan.sources) {
    if (place.starts_with(kThirdPartyFolder)) by_size.emplace_back(fs::file_size(source), place);
  }
  std::sort(by_size.begin(), by_size.end());
  std::uint64_t total = 0;
  for (const auto& [size, place] : by_size) {
    total += size;
    if (total <= limit_bytes) continue;
    const fs::path library = plan.sources.extract(place).mapped();
    plan.manifest.left_out[place] = library;
    std::erase_if(plan.manifest.redirects,
                  [&gone = place](const auto& redirect) { return redirect.second == gone; });
    plan.notes.push_back(fmt::format(
        "{} ({}) is left out of the snapshot, which holds {} of third-party libraries at most; "
        "the baseline will run with the installed one.",
        library.string(), FormatBytes(static_cast<double>(size)),
        FormatBytes(static_cast<double>(limit_bytes))));
  }
}

void PlanLibraries(SnapshotPlan& plan, const Suite& suite,
                   const std::vector<std::string>& libraries, bool opened, const fs::path& root) {
  for (const fs::path reported : libraries) {
    if (reported.empty() || IsHostLibrary(reported)) continue;
    // Dots may follow a link, so only the file system can resolve them.
    const fs::path library = PathExists(PlainPath(reported))
                                 ? PlainPath(reported)
                                 : RealPath(reported.parent_path()) / reported.filename();
    if (!fs::is_regular_file(library)) {
      plan.notes.push_back(
          fmt::format("{} was loaded but is gone, so the snapshot lacks it.", reported.string()));
      continue;
    }
    if (RealPath(library) == RealPath(suite.executable)) continue;
    const bool own = BelongsToProject(library, suite);
    if (!own && !KeepsThirdPartyLibraries(suite)) continue;
    plan.programs.insert(RealPath(library));
    const std::string place =
        PlanLibrary(plan, own ? kOwnFolder : kThirdPartyFolder, library, opened);
    if (opened && own) {
      PlanRuntimePath(plan, suite, library, root);
    } else if (opened) {
      for (const fs::path& spelling : Spellings(library, suite)) {
        plan.manifest.redirects.emplace(spelling, place);
      }
    }
  }
}

void PlanUsedFiles(SnapshotPlan& plan, const Suite& suite, const UsedFiles& used,
                   const fs::path& root) {
  for (const fs::path& file : used.data) PlanRuntimePath(plan, suite, file, root);
  for (const fs::path& file : used.code) {
    // A child program finds its libraries as the test program does.
    if (plan.programs.insert(RealPath(file)).second) PlanLibrary(plan, kOwnFolder, file, true);
    if (plan.sources[plan.manifest.executable] != RealPath(file)) {
      PlanRuntimePath(plan, suite, file, root);
    }
  }
  for (const fs::path& file : used.made_by_tests) plan.manifest.made_by_tests[file] = "";
}

void FillSnapshot(SnapshotPlan& plan, const fs::path& root, const fs::path& folder) {
  std::map<fs::path, std::string> hashes;
  for (const auto& [place, source] : plan.sources) {
    const fs::path real = RealPath(source);
    std::string& hash = hashes[real];
    if (hash.empty()) {
      // Other ELF files may be the workload's input.
      const bool loadable =
          plan.programs.contains(real) || MatchesFilter(source.filename().native(), "*.so:*.so.*");
      hash = StoreObject(root, real, loadable ? LoaderPatches(real) : std::vector<Patch>(),
                         folder.parent_path());
    }
    plan.manifest.files[place] = hash;
    LinkObject(root, hash, folder / place);
  }
  // The run paths that led to these may be relative, or no longer inherited.
  for (const auto& [place, library] : plan.manifest.left_out) {
    fs::create_directories((folder / place).parent_path());
    fs::create_symlink(library, folder / place);
  }
}

void PublishSnapshot(const fs::path& root, const fs::path& staged, const fs::path& snapshot) {
  fs::create_directories(snapshot.parent_path());
  std::error_code error;
  fs::rename(staged, snapshot, error);
  if (!error) return;
  const std::optional<Manifest> there = ReadManifest(snapshot);
  if (there && DamagedPlaces(snapshot, *there).empty()) return;
  DiscardEntry(root, snapshot);
  fs::rename(staged, snapshot, error);
  if (error && !ReadManifest(snapshot)) {
    throw Error("{}: cannot write: {}", snapshot.string(), error.message());
  }
}

}  // namespace

TakenSnapshot TakeSnapshot(const fs::path& cache, const Suite& suite, const std::string& commit,
                           const LoadedLibraries& libraries, std::uint64_t third_party_limit_bytes,
                           const UsedFiles& used) try {
  const fs::path root = CacheRoot(cache);
  SnapshotPlan plan{.manifest = {.suite = suite.name,
                                 .commit = commit,
                                 .folders = {RealPath(suite.source_dir), RealPath(suite.build_dir)},
                                 .arguments = suite.arguments}};
  PlanExecutable(plan, suite);
  PlanLibraries(plan, suite, libraries.linked, false, root);
  PlanLibraries(plan, suite, libraries.opened, true, root);
  for (const fs::path& path : suite.runtime_files) PlanRuntimePath(plan, suite, path, root);
  PlanUsedFiles(plan, suite, used, root);
  LeaveOutOverLimit(plan, third_party_limit_bytes);

  // Until it is linked, an object looks like garbage.
  const FileLock no_sweep(root / kCacheLock, FileLock::Mode::kShared);
  const Staging staging(root);
  const fs::path staged = staging.path() / "snapshot";
  FillSnapshot(plan, root, staged);
  const std::string text = FormatManifest(plan.manifest);
  WriteFileAtomically(staged / kManifestFile, text);
  const std::string id = HashText(text);
  PublishSnapshot(root, staged, root / kSnapshotsFolder / id);
  UseEntry(root / kSnapshotsFolder / id);
  return {id, plan.notes};
} catch (const fs::filesystem_error& error) {
  throw Error("cannot take a snapshot of {} in {}: {}: {}", suite.name, cache.string(),
              error.path1().string(), error.code().message());
}

}  // namespace peakgate
