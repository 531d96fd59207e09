#include <map>
#include <set>
#include <utility>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/objects.h"
#include "sides/snapshot/manifest.h"
#include "sides/snapshot/snapshot.h"
#include "sides/snapshot/snapshot_plan.h"

namespace peakgate {
namespace {

void FillSnapshot(SnapshotPlan& plan, const fs::path& root, const fs::path& folder) {
  std::map<fs::path, std::string> hashes;
  for (const auto& [place, source] : plan.sources) {
    const fs::path real = RealPath(source);
    std::string& hash = hashes[real];
    if (hash.empty()) {
      // Other ELF files may be the workload's input.
      const bool loadable =
          plan.code.contains(real) || MatchesFilter(source.filename().native(), "*.so:*.so.*");
      hash = StoreObject(root, real, loadable ? LoaderPatches(real) : std::vector<Patch>(),
                         folder.parent_path());
    }
    plan.manifest.files[place] = hash;
    LinkObject(root, hash, folder / place);
  }
  // The run paths that led to those that are left out may be relative, or no longer inherited.
  for (const auto& [place, library] : plan.manifest.installed) {
    if (plan.sources.contains(place)) continue;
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

TakenSnapshot TakeSnapshot(const Project& project, const std::string& commit,
                           const RecordedUse& use, std::uint64_t third_party_limit_bytes) try {
  const fs::path root = CacheRoot(project.settings.cache);
  SnapshotPlan plan = PlanSnapshot(project, commit, use, third_party_limit_bytes);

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
  throw Error("cannot take a snapshot of {} in {}: {}: {}", project.suite.name,
              project.settings.cache.string(), error.path1().string(), error.code().message());
}

}  // namespace peakgate
