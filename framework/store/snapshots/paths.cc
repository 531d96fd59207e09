#include "store/snapshots/paths.h"

#include <algorithm>
#include <utility>

namespace peakgate {

std::optional<fs::path> Counterpart(const fs::path& path, const ProjectFolders& from,
                                    const ProjectFolders& to) {
  const auto moved = [&path](const fs::path& old_folder, const fs::path& new_folder) {
    const std::optional<fs::path> plain = Rebase(PlainPath(path), old_folder, new_folder);
    return plain ? plain : Rebase(PlainPath(path), RealPath(old_folder), new_folder);
  };
  std::optional<fs::path> built = moved(from.build, to.build);
  std::optional<fs::path> kept = moved(from.source, to.source);
  if (!built) return kept;
  // The build folder may be the source folder, or hold it.
  if (kept && IsInside(from.source, from.build) && !PathExists(*built)) return kept;
  return built;
}

std::set<fs::path> Spellings(const fs::path& path, const Suite& suite) {
  const fs::path plain = PlainPath(path);
  std::set<fs::path> spellings = {plain, RealPath(plain.parent_path()) / plain.filename()};
  for (const fs::path& folder : {suite.source_dir, suite.build_dir}) {
    if (auto real = Rebase(plain, folder, RealPath(folder))) spellings.insert(std::move(*real));
  }
  return spellings;
}

std::vector<fs::path> FilesBelow(const fs::path& folder, const fs::path& skipped) {
  std::vector<fs::path> files;
  std::vector<fs::path> ancestors = {RealPath(folder)};
  for (fs::recursive_directory_iterator it(folder, fs::directory_options::follow_directory_symlink);
       it != fs::recursive_directory_iterator(); ++it) {
    std::error_code dangling;
    if (it->is_regular_file(dangling)) files.push_back(it->path().lexically_relative(folder));
    if (!it->is_directory(dangling)) {
      it.disable_recursion_pending();
      continue;
    }
    ancestors.resize(static_cast<std::size_t>(it.depth()) + 1);
    const fs::path real = RealPath(it->path());
    if (real == skipped || std::find(ancestors.begin(), ancestors.end(), real) != ancestors.end()) {
      it.disable_recursion_pending();
    }
    ancestors.push_back(real);
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace peakgate
