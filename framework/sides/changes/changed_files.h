#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "store/project/project.h"

namespace peakgate {

// The tracked files that differ between a commit and the work tree, by their path from the root.
class ChangedFiles {
 public:
  // The repository must outlive it, and have the commit.
  ChangedFiles(const Repository& repository, std::string commit, const fs::path& store);

  const Repository& repository() const { return *repository_; }
  // Added, changed and removed.
  const std::set<std::string>& names() const { return names_; }
  // What the commit calls a file of today's.
  std::string NameBefore(const std::string& name) const;
  // Nothing where that side has no such file. Today's is also nothing where it is huge.
  std::optional<std::string> Before(const std::string& name) const;
  std::optional<std::string> After(const std::string& name) const;
  bool HasBuildFile() const;

 private:
  const Repository* repository_;
  std::string commit_;
  std::set<std::string> names_;
  mutable std::optional<std::map<std::string, std::string>> renames_;
};

// Null where the commit cannot be had.
std::shared_ptr<const ChangedFiles> FilesChangedSince(const Project& project,
                                                      const std::string& commit);

// What a file is, by its name.
bool IsHeader(const fs::path& file);
bool IsCompiledSource(const fs::path& file);  // a header too
bool IsScript(const fs::path& file);
bool IsBuildFile(const fs::path& file);
bool IsDocument(const fs::path& file);

}  // namespace peakgate
