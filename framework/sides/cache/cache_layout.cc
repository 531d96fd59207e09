#include "sides/cache/cache_layout.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <random>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

constexpr std::size_t kHashDigits = 32;

}  // namespace

fs::path CacheRoot(const fs::path& cache) {
  if (cache.empty()) throw Error("there is no cache folder; set PEAKGATE_CACHE");
  fs::path root = RealPath(cache);
  if (root.native().find_first_of(":;\n") != std::string::npos) {
    throw Error(
        "{}: the loader cannot search a path with ':', ';' or a line end in it; set PEAKGATE_CACHE "
        "to another folder",
        root.string());
  }
  std::error_code error;
  fs::create_directories(root, error);
  if (error) {
    throw Error("{}: cannot create the cache: {}; set PEAKGATE_CACHE to another folder",
                root.string(), error.message());
  }
  return root;
}

bool IsCacheKey(std::string_view name) {
  return (name.size() == kHashDigits || name.size() == kHashDigits / 2) && IsHex(name);
}

std::string KeyOfTree(const fs::path& root, Fields identity) {
  identity.insert({{"cache", root}, {"release", ThisRelease()}});
  return HashText(FormatFields(identity)).substr(0, kHashDigits / 2);
}

std::string ThisRelease() { return fmt::format("{} {}", PEAKGATE_VERSION, kProtocol); }

std::shared_ptr<FileLock> EnterEntry(const fs::path& root, const fs::path& entry,
                                     const fs::path& project, const std::string& commit,
                                     const std::string& run_id) {
  const FileLock no_sweep(root / kCacheLock, FileLock::Mode::kShared);
  if (!PathExists(entry / kManifestFile)) {
    WriteFileAtomically(entry / kManifestFile,
                        FormatFields({{"project", RealPath(project)}, {"commit", commit}}));
  }
  return UseEntry(entry, run_id);
}

std::shared_ptr<FileLock> HoldEntry(const fs::path& entry, const Progress& progress) {
  thread_local std::map<fs::path, std::weak_ptr<FileLock>> held;
  std::shared_ptr<FileLock> lock = held[entry].lock();
  if (lock) return lock;
  held[entry] = lock = std::make_shared<FileLock>(entry / "lock", FileLock::Mode::kExclusive, [&] {
    if (progress) progress("Waiting for another run that uses the baseline");
  });
  return lock;
}

std::shared_ptr<FileLock> UseEntry(const fs::path& entry, const std::string& run_id) {
  const fs::path file = entry / kInUseFile;
  auto lock = std::make_shared<FileLock>(file, FileLock::Mode::kShared);
  // Only the order of eviction rests on this, so a read-only cache may refuse it.
  const Descriptor note(::open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (note && WriteAll(note.get(), run_id)) ::futimens(note.get(), nullptr);
  return lock;
}

Staging::Staging(const fs::path& root) {
  const FileLock no_sweep(root / kCacheLock, FileLock::Mode::kShared);
  folder_.emplace(root / kStagingFolder, kStagingPrefix);
  lock_.emplace(folder_->path() / kInUseFile, FileLock::Mode::kShared);
}

void RemoveFolder(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error) return;
  for (fs::recursive_directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    std::error_code ignored;
    if (fs::is_directory(it->symlink_status(ignored))) {
      fs::permissions(it->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
  }
  fs::remove_all(folder, error);
}

void DiscardEntry(const fs::path& root, const fs::path& entry) {
  // Not in a folder of its own: a full disk could not make one, and then nothing could be freed.
  std::random_device random;
  const fs::path trash =
      root / kStagingFolder / fmt::format("{}{:08x}{:08x}", kStagingPrefix, random(), random());
  std::error_code error;
  fs::create_directories(trash.parent_path(), error);
  fs::rename(entry, trash, error);
  if (error == std::errc::no_such_file_or_directory) return;
  if (!error) return RemoveFolder(trash);
  fs::remove(entry / kManifestFile, error);
  RemoveFolder(entry);
}

}  // namespace peakgate
