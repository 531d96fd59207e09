#include "store/project/used_files.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/system/content_hash.h"
#include "elf/libraries.h"
#include "elf/loader_patches.h"
#include "store/git/trees.h"
#include "store/snapshots/cache_layout.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostUsedFiles = 200;
constexpr std::uintmax_t kMostUsedBytes = 256 << 20;

bool IsFile(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

// By its text, since a tracked link may lead anywhere. Empty for what is not in the work tree.
std::string NameInTree(const Project& project, const fs::path& path) {
  if (!project.repository) return "";
  const fs::path real = RealPath(path.parent_path()) / path.filename();
  return Rebase(real, project.repository->Root(), {}).value_or("");
}

bool IsTracked(const Project& project, Trees& trees, const fs::path& path) {
  const std::string name = NameInTree(project, path);
  const std::optional<std::string> head = name.empty() ? std::nullopt : project.repository->Head();
  return head && trees.Holds(*head, name);
}

bool IsCode(const FileUse& use, const fs::path& path) {
  return use.programs.contains(path) || use.libraries.contains(path);
}

// A project may put its programs and libraries beside its sources.
bool MayBeBuilt(const Project& project, const FileUse& use, const fs::path& path) {
  if (!project.suite.command.empty() && !BelongsToProject(path, project.suite) &&
      IsInPackageEnvironment(path))
    return false;
  return IsInside(path, project.suite.build_dir) ||
         (IsCode(use, path) && !NameInTree(project, path).empty());
}

bool HasChanged(const std::vector<std::string>& changed, const fs::path& name, bool is_folder) {
  return std::any_of(changed.begin(), changed.end(), [&](const std::string& text) {
    const fs::path file = text;
    // For a submodule, only its folder is named.
    return Rebase(name, file, {}) || (is_folder && file.parent_path() == name);
  });
}

// Where a path within the old program's folder stands today.
std::optional<fs::path> TodaysPlaceOf(const fs::path& old_path, const OldProgram& program,
                                      const Project& project) {
  const ProjectFolders today{project.suite.source_dir, project.suite.build_dir};
  if (const auto recorded = Rebase(old_path, program.folder / kMirrorFolder, "/")) {
    return Counterpart(*recorded, program.recorded_folders, today).value_or(*recorded);
  }
  return Counterpart(old_path, {program.source_dir, program.build_dir}, today);
}

}  // namespace

std::vector<fs::path> FoldersOf(const Project& project) {
  return Remember(project, "folders", [&] {
    std::set<fs::path> folders;
    for (const fs::path& folder : {project.suite.source_dir, project.suite.build_dir,
                                   project.repository ? project.repository->Root() : fs::path()}) {
      if (folder.has_relative_path()) folders.insert({PlainPath(folder), RealPath(folder)});
    }
    return std::vector<fs::path>(folders.begin(), folders.end());
  });
}

UsedFiles FilesForSnapshot(const Project& project, const FileUse& use, fs::file_time_type start) {
  Trees trees(*project.repository);
  UsedFiles used;
  std::vector<fs::path> wanted;
  for (const fs::path& path : use.Inputs()) {
    if (!IsFile(path) || IsInside(path, project.settings.cache) || IsPreloadLibrary(path)) {
      continue;
    }
    if (fs::last_write_time(path) >= start) {
      used.made_by_tests.push_back(path);
    } else if (IsTracked(project, trees, path)) {
      wanted.push_back(path);
    } else if (MayBeBuilt(project, use, path)) {
      // First, since git can tell that a tracked file has not changed.
      wanted.insert(wanted.begin(), path);
    }
  }
  std::uintmax_t bytes = 0;
  for (const fs::path& path : wanted) {
    const bool is_full = used.code.size() + used.data.size() == kMostUsedFiles;
    if (is_full || bytes + fs::file_size(path) > kMostUsedBytes) continue;
    bytes += fs::file_size(path);
    (IsCode(use, path) ? used.code : used.data).push_back(path);
  }
  return used;
}

fs::path FileThatSnapshotLacks(const Project& project, const OldProgram& program,
                               const std::string& commit, const FileUse& use) {
  if (!project.repository) return {};
  Trees trees(*project.repository);
  std::optional<std::vector<std::string>> changed;
  const auto has_changed = [&](const fs::path& path) {
    const std::string name = NameInTree(project, path);
    if (name.empty() || !project.repository->HasCommit(commit)) return false;
    if (!changed) {
      changed = project.repository->ChangesSince(commit, {}, project.settings.baselines, 0).files;
    }
    std::error_code absent;
    return HasChanged(*changed, name, fs::is_directory(path, absent));
  };
  for (const fs::path& path : use.read) {
    if (use.IsOutput(path) || program.todays_files.contains(path)) continue;
    if (Rebase(path, program.folder, {})) {
      // It looked beside its own executable.
      const fs::path today = TodaysPlaceOf(path, program, project).value_or("");
      if (!PathExists(path) && IsFile(today) &&
          (IsTracked(project, trees, today) || MayBeBuilt(project, use, today))) {
        return today;
      }
    } else if (has_changed(path) || (IsFile(path) && MayBeBuilt(project, use, path) &&
                                     !IsTracked(project, trees, path))) {
      return path;
    }
  }
  return {};
}

void HideAddedFiles(const Project& project, const std::string& commit, OldProgram& program) {
  const Repository& repository = *project.repository;
  const auto root = program.redirects.find(repository.Root());
  const std::optional<std::string> head = repository.Head();
  if (root == program.redirects.end() || !head) return;
  std::size_t hidden = 0;
  for (const std::string& name :
       Trees(repository)
           .ChangedFiles(commit, *head, repository.PathInTree(project.settings.baselines))) {
    if (PathExists(root->second / name) || name.find('\n') != std::string::npos) continue;
    program.redirects.emplace(root->first / name, root->second / name);
    if (++hidden == kMostUsedFiles) return;
  }
}

std::vector<fs::path> OldFilesThatDiffer(const Project& project, const OldProgram& program,
                                         const FileUse& use) {
  std::set<fs::path> differing;
  const auto compare = [&](const fs::path& copy, const fs::path& today) {
    if (IsFile(copy) && (!IsFile(today) || !IsCopyOf(copy, today))) differing.insert(today);
  };
  for (const fs::path& path : use.redirected) {
    compare(OldCopyOfFile(program, path), path);
  }
  for (const fs::path& path : use.read) {
    const std::optional<fs::path> today = TodaysPlaceOf(path, program, project);
    if (today && !use.IsOutput(path) && path.extension() != ".peakgate") compare(path, *today);
  }
  return {differing.begin(), differing.end()};
}

std::map<std::string, std::string> HashesOfInputs(const FileUse& use) {
  std::map<std::string, std::string> hashes;
  std::uintmax_t bytes = 0;
  for (const fs::path& path : use.Inputs()) {
    if (use.libraries.contains(path) && !use.read.contains(path)) continue;
    if (use.shared.contains(path)) continue;  // the next test may change it
    if (!IsFile(path) || bytes + fs::file_size(path) > kMostUsedBytes) continue;
    bytes += fs::file_size(path);
    hashes[path] = HashUnlessKnown(path);
    if (hashes.size() == kMostUsedFiles) break;
  }
  return hashes;
}

}  // namespace peakgate
