#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "system/files.h"

namespace peakgate {

// A git work tree. Commits are full hex ids. Nothing here changes the work tree, the index or a
// ref. Faults are thrown as Error.
class Repository {
 public:
  virtual ~Repository() = default;

  virtual fs::path Root() const = 0;
  // Nothing before the first commit.
  virtual std::optional<std::string> Head() const = 0;
  virtual bool HasCommit(const std::string& commit) const = 0;
  // Tracked files that differ from HEAD, staged or not, submodules included, outside `store`.
  virtual std::vector<std::string> ModifiedFiles(const fs::path& store) const = 0;
  // A hash of the commit's files outside `store`.
  virtual std::string SourceHash(const std::string& commit, const fs::path& store) const = 0;
  // Writes the commit's files, with those of its submodules, into a new folder.
  virtual void Export(const std::string& commit, const fs::path& folder) const = 0;
};

// The repository that holds `folder`, through libgit2 or else the git program. Null when there is
// none. Throws Error when there is one that neither can open.
std::unique_ptr<Repository> OpenRepository(const fs::path& folder);

}  // namespace peakgate
