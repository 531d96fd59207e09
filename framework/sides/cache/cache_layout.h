#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/system/file_lock.h"
#include "core/system/files.h"
#include "sides/cache/fields.h"

// <cache>/lock            shared while entries are added or entered, exclusive while they go
//         objects/<hash>  each content once
//         snapshots/<id>, trees/<key>, rebuilds/<key>, options/<key>   entries
//         why/<key>       the journal of a search that was stopped
//         staging/work-*  work in progress, or what a crash left of it
namespace peakgate {

inline constexpr std::string_view kCacheLock = "lock";
inline constexpr std::string_view kObjectsFolder = "objects";
inline constexpr std::string_view kSnapshotsFolder = "snapshots";
inline constexpr std::string_view kTreesFolder = "trees";  // in which snapshots run
inline constexpr std::string_view kRebuildsFolder = "rebuilds";
inline constexpr std::string_view kOptionsFolder = "options";
inline constexpr std::string_view kJournalsFolder = "why";
inline constexpr std::string_view kStagingFolder = "staging";
inline constexpr std::string_view kStagingPrefix = "work-";

// In every entry. The manifest's fields hold at least "project" and "commit".
inline constexpr std::string_view kManifestFile = "manifest";
// A shared lock while the entry is in use. Its time is that of the last use, its text that run's
// id.
inline constexpr std::string_view kInUseFile = "in-use";

// Takes one line of progress for the user.
using Progress = std::function<void(const std::string&)>;

// The cache's real path, created if need be. Throws Error for one that the loader cannot search.
fs::path CacheRoot(const fs::path& cache);

// Whether the name is one that the cache gives to an entry or an object.
bool IsCacheKey(std::string_view name);

// A short name for an entry that is run in, since a socket's path has little room. It differs with
// the cache's place, which a tree holds, and with the release of peakgate.
std::string KeyOfTree(const fs::path& root, Fields identity);
// The release, as far as a program's client must match it.
std::string ThisRelease();

// Creates the entry if need be, and uses it.
std::shared_ptr<FileLock> EnterEntry(const fs::path& root, const fs::path& entry,
                                     const fs::path& project, const std::string& commit,
                                     const std::string& run_id);
// Keeps other processes from building or running in the entry. A thread may hold it many times.
std::shared_ptr<FileLock> HoldEntry(const fs::path& entry, const Progress& progress);

// Notes the use and keeps pruning away. The caller holds the cache's lock.
std::shared_ptr<FileLock> UseEntry(const fs::path& entry, const std::string& run_id = "");

// A folder on the cache's file system that pruning spares while this object lives.
class Staging {
 public:
  explicit Staging(const fs::path& root);

  const fs::path& path() const { return folder_->path(); }

 private:
  std::optional<FileLock> lock_;
  std::optional<TemporaryFolder> folder_;
};

// Removes a folder even where a build has made parts of it read-only.
void RemoveFolder(const fs::path& folder);

// Takes the entry away in one step, so that a crash leaves no half of it, then deletes it.
void DiscardEntry(const fs::path& root, const fs::path& entry);

}  // namespace peakgate
