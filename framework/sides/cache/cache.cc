#include "sides/cache/cache.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/system/error.h"
#include "core/system/paths.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/fields.h"

namespace peakgate {
namespace {

// Inferred options and journals are a few lines each, so their age limits them, not their size.
bool HasExpired(fs::file_time_type used) {
  constexpr std::chrono::hours kLifetime(24 * 7);
  return used < fs::file_time_type::clock::now() - kLifetime;
}

struct StoredEntry {
  fs::path folder;
  bool is_snapshot = false;
  Fields manifest;
  fs::file_time_type used;
  std::map<ino_t, std::uint64_t> files;  // sizes by inode, since snapshots share files
};

// A running build may change the folder meanwhile.
std::map<ino_t, std::uint64_t> SizesBelow(const fs::path& folder) {
  std::map<ino_t, std::uint64_t> sizes;
  for (std::vector<fs::path> pending = {folder}; !pending.empty();) {
    const std::vector<fs::path> children = ChildrenOf(pending.back());
    pending.pop_back();
    for (const fs::path& child : children) {
      struct stat status {};
      if (::lstat(child.c_str(), &status) != 0) continue;
      if (S_ISDIR(status.st_mode)) pending.push_back(child);
      if (S_ISREG(status.st_mode))
        sizes[status.st_ino] = static_cast<std::uint64_t>(status.st_size);
    }
  }
  return sizes;
}

std::vector<StoredEntry> EntriesIn(const fs::path& root, std::string_view kind) {
  std::vector<StoredEntry> entries;
  for (const fs::path& folder : ChildrenOf(root / kind)) {
    // PEAKGATE_CACHE may name a folder that holds other things.
    if (!IsCacheKey(folder.filename().native())) continue;
    std::error_code never_used;
    entries.push_back({folder, kind == kSnapshotsFolder,
                       ParseFields(TryReadFile(folder / kManifestFile).value_or("")),
                       fs::last_write_time(folder / kInUseFile, never_used), SizesBelow(folder)});
  }
  std::sort(entries.begin(), entries.end(), [](const StoredEntry& a, const StoredEntry& b) {
    return std::tie(a.used, a.folder) < std::tie(b.used, b.folder);
  });
  return entries;
}

// Under the cache's exclusive lock nobody can begin to use it.
bool IsInUse(const fs::path& folder) {
  try {
    return PathExists(folder / kInUseFile) && !FileLock::Try(folder / kInUseFile);
  } catch (const Error&) {
    return true;  // another user's
  }
}

// Removes the objects that no snapshot links, and returns their size.
std::uint64_t SweepObjects(const fs::path& root, bool dry_run) {
  std::uint64_t bytes = 0;
  for (const fs::path& object : ChildrenOf(root / kObjectsFolder)) {
    struct stat status {};
    if (IsCacheKey(object.filename().native()) && ::lstat(object.c_str(), &status) == 0 &&
        status.st_nlink == 1 && (dry_run || ::unlink(object.c_str()) == 0)) {
      bytes += static_cast<std::uint64_t>(status.st_size);
    }
  }
  return bytes;
}

std::uint64_t SweepLeftovers(const fs::path& root, bool dry_run) {
  std::uint64_t bytes = 0;
  for (const fs::path& folder : ChildrenOf(root / kStagingFolder)) {
    if (!folder.filename().native().starts_with(kStagingPrefix) || IsInUse(folder)) continue;
    for (const auto& [inode, size] : SizesBelow(folder)) {
      bytes += size;
    }
    if (!dry_run) RemoveFolder(folder);
  }
  for (const StoredEntry& entry : EntriesIn(root, kOptionsFolder)) {
    if (HasExpired(entry.used) && !dry_run && !IsInUse(entry.folder))
      DiscardEntry(root, entry.folder);
  }
  for (const fs::path& journal : ChildrenOf(root / kJournalsFolder)) {
    std::error_code gone;
    if (IsCacheKey(journal.filename().native()) && !dry_run &&
        HasExpired(fs::last_write_time(journal, gone)))
      fs::remove(journal, gone);
  }
  return bytes + SweepObjects(root, dry_run);
}

// Offers each entry with the bytes still held: what is soonest made again first, then by last use.
using EvictionChoice = std::function<bool(const StoredEntry&, double held_bytes)>;

Freed Evict(const fs::path& cache, bool dry_run, const EvictionChoice& should_go) {
  if (!PathExists(cache)) return {};
  const fs::path root = RealPath(cache);
  const FileLock alone(root / kCacheLock);
  Freed freed{.bytes = SweepLeftovers(root, dry_run)};

  std::vector<StoredEntry> entries;
  for (const std::string_view kind : {kTreesFolder, kRebuildsFolder, kSnapshotsFolder}) {
    for (StoredEntry& entry : EntriesIn(root, kind)) entries.push_back(std::move(entry));
  }
  std::map<ino_t, int> holders;
  std::uint64_t held = 0;
  for (const StoredEntry& entry : entries) {
    for (const auto& [inode, size] : entry.files) held += holders[inode]++ == 0 ? size : 0;
  }
  for (const StoredEntry& entry : entries) {
    if (!should_go(entry, static_cast<double>(held)) || IsInUse(entry.folder)) continue;
    if (!dry_run) DiscardEntry(root, entry.folder);
    if (!dry_run && PathExists(entry.folder)) continue;
    freed.snapshots += entry.is_snapshot ? 1 : 0;
    freed.rebuilds += entry.folder.parent_path().filename() == kRebuildsFolder ? 1 : 0;
    for (const auto& [inode, size] : entry.files) {
      if (--holders[inode] > 0) continue;
      held -= size;
      freed.bytes += size;
    }
  }
  if (!dry_run) SweepObjects(root, false);
  return freed;
}

}  // namespace

Freed TrimCache(const fs::path& cache, double limit_bytes, const std::set<std::string>& keep) {
  return Evict(cache, false, [&](const StoredEntry& entry, double held_bytes) {
    return held_bytes > limit_bytes && !keep.contains(entry.folder.filename());
  });
}

Freed TrimRebuilds(const fs::path& cache, double limit_bytes, const std::string& run_id) {
  return Evict(cache, false, [&](const StoredEntry& entry, double held_bytes) {
    return held_bytes > limit_bytes && !entry.is_snapshot &&
           (run_id.empty() || TryReadFile(entry.folder / kInUseFile) != run_id);
  });
}

Freed PruneCache(const fs::path& cache, const CachePruning& pruning) {
  const std::string project = RealPath(pruning.source_dir);
  return Evict(cache, pruning.dry_run, [&](const StoredEntry& entry, double /*held_bytes*/) {
    if (pruning.keep_snapshots.contains(entry.folder.filename())) return false;
    if (!entry.manifest.contains("project")) return true;  // a crash's work, of no use to anyone
    return FieldOf(entry.manifest, "project") == project &&
           (entry.is_snapshot || !pruning.keep_commits.contains(FieldOf(entry.manifest, "commit")));
  });
}

}  // namespace peakgate
