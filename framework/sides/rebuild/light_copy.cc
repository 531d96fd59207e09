#include "sides/rebuild/light_copy.h"

#include <algorithm>
#include <cstdint>
#include <deque>

#include "base/strings.h"
#include "core/system/paths.h"
#include "store/git/borrowed_repository.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

constexpr std::uintmax_t kLargestCopiedBytes = 256 << 10;
// Past this, deeper folders are linked whole: they are data sets or package trees.
constexpr int kMostCopiedFiles = 50'000;

void CopyLightly(const fs::directory_entry& entry, const fs::path& root, const fs::path& copy) {
  if (entry.is_symlink()) {
    const fs::path target = RealPath(entry.path());
    const bool inside = IsInside(target, root);
    fs::create_symlink(inside ? target.lexically_relative(entry.path().parent_path()) : target,
                       copy);
  } else if (entry.is_regular_file()) {
    std::error_code unreadable;
    if (entry.file_size() > kLargestCopiedBytes) {
      fs::create_symlink(entry.path(), copy);
    } else if (!fs::copy_file(entry.path(), copy, unreadable) &&
               unreadable != std::errc::permission_denied) {
      throw fs::filesystem_error("cannot copy", entry.path(), copy, unreadable);
    }
  }
}

// For the work tree and for each submodule.
void BorrowRepositoryOf(const fs::path& folder, const fs::path& copy) {
  const Captured run = RunCaptured(GitCommand(folder, {"rev-parse", "--absolute-git-dir", "HEAD"}));
  const std::vector<std::string> lines = Split(run.output, '\n');
  if (run.status.ok() && lines.size() == 2) BorrowRepository(lines[0], lines[1], copy);
}

}  // namespace

void MakeLightCopy(const fs::path& from, const fs::path& to, const std::vector<fs::path>& skipped) {
  const fs::path root = RealPath(from);
  int files = 0;
  for (std::deque<fs::path> pending = {root}; !pending.empty(); pending.pop_front()) {
    const fs::path folder = pending.front();
    const fs::path copy = *Rebase(folder, root, to);
    if (files > kMostCopiedFiles) {
      fs::create_directory_symlink(folder, copy);
      continue;
    }
    fs::create_directories(copy);
    if (PathExists(folder / ".git")) BorrowRepositoryOf(folder, copy);
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
      const fs::path& path = entry.path();
      const fs::path name = path.filename();
      if (name == ".git" || name == "CMakeCache.txt" || name == "CMakeFiles" ||
          std::find(skipped.begin(), skipped.end(), path) != skipped.end()) {
        continue;
      }
      ++files;
      if (entry.is_symlink() || !entry.is_directory()) {
        CopyLightly(entry, root, copy / name);
      } else if (!PathExists(path / "CMakeCache.txt") || PathExists(path / "CMakeLists.txt")) {
        pending.push_back(path);
      }
    }
  }
}

}  // namespace peakgate
