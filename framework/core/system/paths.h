#pragma once

#include <optional>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

// Absolute, with no dots and no final slash. Links stay.
fs::path PlainPath(const fs::path& path);
// With every link resolved, as far as the path exists.
fs::path RealPath(const fs::path& path);

// Like fs::exists, but a path that cannot be examined is absent.
bool PathExists(const fs::path& path);
// Of the entry itself, which may be a link. `not_found` also where it cannot be examined.
fs::file_type TypeOfEntry(const fs::path& path);
inline bool HasEntry(const fs::path& path) { return TypeOfEntry(path) != fs::file_type::not_found; }
// Sorted; empty for what is no folder.
std::vector<fs::path> ChildrenOf(const fs::path& folder);

// The regular files of a folder, through links too, as relative paths. Leaves out `skipped`.
std::vector<fs::path> FilesBelow(const fs::path& folder, const fs::path& skipped = {});

// Whether `path` is `folder` or lies below it, by their text alone. Both must be plain.
bool IsAtOrBelow(const fs::path& path, const fs::path& folder);
// The path that stands to `to` as `path` does to `from`, by their text alone. Nothing when `path`
// is not `from` or below it.
std::optional<fs::path> Rebase(const fs::path& path, const fs::path& from, const fs::path& to);

}  // namespace peakgate
