#include "commands/why/versions.h"

#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/changes/changed_files.h"
#include "sides/tree/old_program.h"
#include "sides/tree/todays_files.h"
#include "store/git/git_command.h"

namespace peakgate::why {
namespace {

void AddUntrackedSources(const TodaysFiles& files, Versions& versions) {
  const fs::path& root = versions.new_root;
  for (const std::string& name :
       Split(GitOutput(GitCommand(root, {"ls-files", "-z", "--others", "--exclude-standard"})),
             '\0')) {
    const fs::path path = root / name;
    const bool is_source =
        IsCompiledSource(name) || IsBuildFile(name) ||
        MatchesFilter(path.filename().native(), "*.in:*.def:*.mk:*.pyx:*.pxd:Makefile:meson.build");
    if (!IsInPackagesBelow(root, path) && files.OriginOf(path) == FileOrigin::kInput &&
        (is_source || files.IsUncommittedWork(path)))
      versions.names.insert(name);
  }
}

// Git names a submodule as a whole.
void AddFilesOfSubmodule(const std::string& name, const TodaysFiles& files, Versions& versions) {
  for (const fs::path& file : files.Tracked()) {
    if (IsAtOrBelow(file, versions.new_root / name))
      versions.names.insert(file.lexically_relative(versions.new_root));
  }
  if (TypeOfEntry(versions.old_root / name) != fs::file_type::directory) return;
  for (fs::recursive_directory_iterator it(versions.old_root / name), end; it != end; ++it) {
    if (it->path().filename() == ".git") {
      it.disable_recursion_pending();
    } else {
      versions.names.insert(it->path().lexically_relative(versions.old_root));
    }
  }
}

}  // namespace

Versions VersionsSince(const Project& project, const std::string& commit, const fs::path& folder) {
  const Repository& repository = *project.repository;
  repository.Export(commit, folder);
  const std::set<std::string> changed = FilesChangedSince(project, commit)->names();
  Versions versions{folder, repository.Root(), changed, repository.RenamesSince(commit)};
  const FileUse unknown;
  const TodaysFiles files(project, unknown);
  for (const std::string& name : changed) {
    if (HasEntry(versions.old_root / name / ".git") || HasEntry(versions.new_root / name / ".git"))
      AddFilesOfSubmodule(name, files, versions);
  }
  AddUntrackedSources(files, versions);
  for (const std::string& name : versions.names) {
    const fs::path file = versions.new_root / name;
    if (HasEntry(file) && !files.Tracked().contains(file)) versions.untracked.insert(name);
  }
  return versions;
}

}  // namespace peakgate::why
