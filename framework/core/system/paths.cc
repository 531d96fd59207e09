#include "core/system/paths.h"

#include <algorithm>

namespace peakgate {

fs::path PlainPath(const fs::path& path) {
  if (path.empty()) return path;
  const fs::path plain = fs::absolute(path).lexically_normal();
  return plain.has_filename() ? plain : plain.parent_path();
}

fs::path RealPath(const fs::path& path) {
  if (path.empty()) return path;
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return PlainPath(error ? path : real);
}

bool PathExists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

fs::file_type TypeOfEntry(const fs::path& path) {
  std::error_code error;
  const fs::file_type type = fs::symlink_status(path, error).type();
  return error ? fs::file_type::not_found : type;
}

std::vector<fs::path> ChildrenOf(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    children.push_back(it->path());
  }
  std::sort(children.begin(), children.end());
  return children;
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

bool IsAtOrBelow(const fs::path& path, const fs::path& folder) {
  const std::string& text = path.native();
  const std::string& start = folder.native();
  return !start.empty() && text.starts_with(start) &&
         (text.size() == start.size() || text[start.size()] == '/' || start == "/");
}

std::optional<fs::path> Rebase(const fs::path& path, const fs::path& from, const fs::path& to) {
  if (from.empty()) return std::nullopt;
  const fs::path relative = path.lexically_relative(from);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative == "." ? to : to / relative;
}

}  // namespace peakgate
