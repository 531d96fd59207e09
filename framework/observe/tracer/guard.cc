#include "observe/tracer/guard.h"

#include <algorithm>

#include "base/strings.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

// The length of the innermost one that holds the path; zero if none does.
std::size_t NearestHolder(const std::vector<fs::path>& folders, const fs::path& path) {
  std::size_t length = 0;
  for (const fs::path& folder : folders) {
    if (IsAtOrBelow(path, folder)) length = std::max(length, folder.native().size());
  }
  return length;
}

}  // namespace

bool Guard::Keeps(const fs::path& path) const {
  // Python compiles an installed package alike for whoever imports it.
  if (MatchesPattern(path.native(), "*/site-packages/*__pycache__*")) return false;
  if (!may_install_in.empty() && NearestHolder(may_install_in, path) == 0 &&
      MatchesFilter(
          path.native(),
          "*/site?packages/*:*/dist?packages/*:*/conda?meta/*-*/pkgs/*:*/.cache/*:*/.conan*"))
    return true;
  const std::size_t holder = NearestHolder(kept, path);
  return holder > 0 && holder >= NearestHolder(exempt, path);
}

bool Guard::ForbidsRemoving(const fs::path& path) const {
  return Keeps(path) || std::any_of(kept.begin(), kept.end(), [&](const fs::path& folder) {
           return IsAtOrBelow(folder, path);
         });
}

void Guard::SaveOriginal(const fs::path& path) const {
  if (!IsAtOrBelow(path, tree)) return;
  const fs::path copy = *Rebase(path, tree, originals);
  std::error_code ignored;
  fs::create_directories(copy.parent_path(), ignored);
  fs::copy(path, copy,
           fs::copy_options::recursive | fs::copy_options::skip_symlinks |
               fs::copy_options::skip_existing,
           ignored);
}

}  // namespace peakgate
