#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/files.h"
#include "core/system/paths.h"

// One file has many names, and an old program may use any of them.
namespace peakgate {

struct ProjectFolders {
  fs::path source;
  fs::path build;
};

// The file's place in another checkout and build of the project, whether it exists or not.
std::optional<fs::path> Counterpart(const fs::path& path, const ProjectFolders& from,
                                    const ProjectFolders& to);

// The path as written, and as seen from a working folder or an executable, whose links the kernel
// has resolved.
std::set<fs::path> Spellings(const fs::path& path, const Suite& suite);

// The regular files of a folder, through links too, as relative paths. Leaves out `skipped`.
std::vector<fs::path> FilesBelow(const fs::path& folder, const fs::path& skipped = {});

}  // namespace peakgate
