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
