#include "sides/changes/changed_files.h"

#include <algorithm>

#include "core/settings/spelling.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "store/git/git_command.h"
#include "store/git/trees.h"

namespace peakgate {

ChangedFiles::ChangedFiles(const Repository& repository, std::string commit, const fs::path& store)
    : repository_(&repository), commit_(std::move(commit)) {
  const std::vector<std::string> files = repository.ChangesSince(commit_, {}, store, 0).files;
  names_.insert(files.begin(), files.end());
}

std::string ChangedFiles::NameBefore(const std::string& name) const {
  if (!names_.contains(name) || Trees(*repository_).Holds(commit_, name)) return name;
  if (!renames_ && HasGitProgram()) renames_ = repository_->RenamesSince(commit_);
  if (renames_ && renames_->contains(name)) return renames_->at(name);
  // Git misses a short file that has changed too.
  for (const std::string& other : names_) {
    if (fs::path(other).filename() == fs::path(name).filename() &&
        !HasEntry(repository_->Root() / other))
      return other;
  }
  return name;
}

std::optional<std::string> ChangedFiles::Before(const std::string& name) const {
  return Trees(*repository_).Content(commit_, name);
}

std::optional<std::string> ChangedFiles::After(const std::string& name) const {
  constexpr std::uintmax_t kMostBytes = 16 << 20;
  const fs::path file = repository_->Root() / name;
  std::error_code absent;
  if (!fs::is_regular_file(file, absent) || fs::file_size(file) > kMostBytes) return std::nullopt;
  return ReadFile(file);
}

bool ChangedFiles::HasBuildFile() const {
  return std::any_of(names_.begin(), names_.end(), IsBuildFile);
}

std::shared_ptr<const ChangedFiles> FilesChangedSince(const Project& project,
                                                      const std::string& commit) {
  if (!project.repository || !project.repository->HasCommit(commit)) return nullptr;
  return Remember(project, "files changed since " + commit, [&] {
    return std::make_shared<const ChangedFiles>(*project.repository, commit,
                                                project.settings.baselines);
  });
}

bool IsHeader(const fs::path& file) {
  return MatchesFilter(LowerCase(file.extension().native()),
                       ".h:.hh:.hpp:.hxx:.inc:.inl:.ipp:.tpp:.cuh");
}

bool IsCompiledSource(const fs::path& file) {
  return IsHeader(file) || MatchesFilter(LowerCase(file.extension().native()),
                                         ".c:.cc:.cpp:.cxx:.c++:.cu:.hip:.s:.f:.f90");
}

bool IsScript(const fs::path& file) {
  return MatchesFilter(
      file.extension().native(),
      ".py:.sh:.bash:.lua:.js:.rb:.pl:.jl:.R:.awk:.php:.ts:.mjs:.tcl:.cl:.cu:.glsl");
}

bool IsBuildFile(const fs::path& file) {
  return MatchesFilter(file.filename().native(),
                       "CMakeLists.txt:*.cmake:CMakePresets.json:peakgate.json");
}

bool IsDocument(const fs::path& file) {
  return MatchesFilter(LowerCase(file.filename().native()),
                       "*.md:*.rst:*.adoc:readme*:changelog*:news*:install:install.txt");
}

}  // namespace peakgate
