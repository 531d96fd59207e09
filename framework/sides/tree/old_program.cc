#include "sides/tree/old_program.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

std::string MoveText(const OldProgram& program, const FolderMap& map, const std::string& text) {
  return map.MoveText(text, [&](const fs::path& path, const fs::path& moved) {
    return !IsAtOrBelow(path, program.entry) && (!IsInPackagesBelow(program.today.root, path) ||
                                                 IsInPackagesBelow(program.tree.base, moved));
  });
}

// The tool seeks a command's program before anything could be lent.
std::string MoveSearchPath(const OldProgram& program, const std::string& path) {
  std::vector<std::string> folders = Split(path, ':');
  for (std::string& folder : folders) {
    const std::string moved = MoveIntoTree(program, folder);
    if (PathExists(moved) || IsAtOrBelow(folder, program.today.build)) folder = moved;
  }
  return Join(folders, ":");
}

// The tuning variables are the caller's to choose.
void DeclareOwnVariables(const Suite& old, const Suite& today, const Variables& start,
                         Variables& variables) {
  const auto is_given = [](const Variables::value_type& variable) {
    return variable.first.starts_with("PEAKGATE_") || !TuningVariables({variable}).empty();
  };
  const Variables todays = DeclaredVariables(today);
  // A program that is run by hand gets none of them.
  for (const auto& variable : todays) {
    if (!is_given(variable) && !start.contains(variable.first)) return;
  }
  const Variables own = DeclaredVariables(old);
  for (const auto& variable : todays) {
    // These extend what was set outside, which is no longer known.
    if (is_given(variable) || MatchesFilter(variable.first, "PATH:LD_LIBRARY_PATH:HOME")) continue;
    if (!own.contains(variable.first)) variables.erase(variable.first);
  }
  for (const auto& variable : own) {
    // An empty one came from a variable that was set only while today's build was configured.
    if (!is_given(variable) && !variable.second.empty())
      variables[variable.first] = variable.second;
  }
}

void AddLibrariesOfSnapshot(const OldProgram& program, const Suite& today, Libraries libraries,
                            std::vector<fs::path> installed, Variables& variables) {
  const SnapshotTraits& snapshot = *program.snapshot;
  std::vector<std::string> search(snapshot.library_folders.begin(), snapshot.library_folders.end());
  if (libraries == Libraries::kTodays) {
    std::erase_if(installed, [&today](const fs::path& library) {
      return !library.has_filename() || IsHostLibrary(library) || BelongsToProject(library, today);
    });
    search.push_back(FolderOfLinks(program.entry, installed));
  }
  // Under kTodays this serves what today's program no longer loads.
  search.push_back(snapshot.third_party_libraries);
  // Each costs every child program some look-ups.
  std::erase_if(search, [](const std::string& folder) { return !PathExists(folder); });
  if (variables.contains("LD_LIBRARY_PATH")) search.push_back(variables["LD_LIBRARY_PATH"]);
  if (!search.empty()) variables["LD_LIBRARY_PATH"] = Join(search, ":");

  if (!variables.contains("LD_PRELOAD")) return;
  // Preloaded by path, today's file would stand in for the old copy.
  std::vector<std::string> preloads = Split(ReplaceAll(variables["LD_PRELOAD"], " ", ":"), ':');
  for (std::string& entry : preloads) {
    const fs::path name = fs::path(entry).filename();
    if (PathExists(snapshot.third_party_libraries / name)) entry = name;
  }
  variables["LD_PRELOAD"] = Join(preloads, ":");
}

}  // namespace

Guard GuardOver(const Checkout& today, const Repository* repository, const fs::path& entry) {
  Guard guard{.kept = {today.root, RealPath(today.project), RealPath(today.build)},
              // With the other entries, since one may lend its package environment.
              .exempt = {entry.parent_path(), RealPath(TemporaryFilesFolder())}};
  if (repository != nullptr) guard.kept.push_back(RealPath(repository->CommonFolder()));
  // A lone program takes the current folder for its build folder, and that may be "/".
  std::erase(guard.kept, "/");
  return guard;
}

std::string MoveIntoTree(const OldProgram& program, const std::string& text) {
  return MoveText(program, FolderMap(WithoutBase(program.today), program.tree), text);
}

Suite MoveIntoTree(const OldProgram& program, Suite today) {
  const FolderMap map(WithoutBase(program.today), program.tree);
  for (std::vector<std::string>* words : {&today.arguments, &today.properties}) {
    for (std::string& word : *words) word = MoveText(program, map, word);
  }
  today.linked_sources.clear();
  for (std::vector<fs::path>* paths : {&today.runtime_files, &today.libraries, &today.sources}) {
    for (fs::path& path : *paths) path = map.Move(path).value_or(path);
  }
  for (fs::path* path : {&today.executable, &today.directory})
    *path = map.Move(*path).value_or(*path);
  today.source_dir = program.tree.project;
  today.build_dir = program.tree.build;
  return today;
}

Command CommandFor(const OldProgram& program, const Suite& today, const Command& start,
                   Libraries libraries, const std::vector<fs::path>& todays_libraries) {
  const Suite& old = program.suite;
  const FolderMap map(WithoutBase(program.today), program.tree);
  const fs::path here = start.directory.empty() ? fs::current_path() : start.directory;
  std::error_code absent;
  const bool is_usual =
      fs::equivalent(here, WorkingFolderOf(today), absent) && !WorkingFolderOf(old).empty();
  Command command{
      old.arguments,
      is_usual ? PlainPath(WorkingFolderOf(old)) : map.Move(RealPath(here)).value_or(here),
      start.variables};
  command.arguments.insert(command.arguments.begin(), old.executable);

  Variables& variables = command.variables;
  for (auto& [name, value] : variables) {
    if (name.starts_with("PEAKGATE_")) continue;
    value = name == "PATH" ? MoveSearchPath(program, value) : MoveText(program, map, value);
  }
  if (!program.snapshot && !program.has_todays_test)
    DeclareOwnVariables(old, today, start.variables, variables);
  // The cache may lie in the user's work tree.
  variables["GIT_CEILING_DIRECTORIES"] = program.tree.base;
  for (const char* name : {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}) variables.erase(name);
  if (program.snapshot)
    AddLibrariesOfSnapshot(program, today, libraries, todays_libraries, variables);
  return command;
}

bool IsInPackagesBelow(const fs::path& root, const fs::path& file) {
  return !EnvironmentAround(file, root).empty();
}

fs::path EnvironmentAround(const fs::path& file, const fs::path& root) {
  for (fs::path folder = file; folder != root && IsAtOrBelow(folder, root);
       folder = folder.parent_path()) {
    if (IsPackageEnvironment(folder)) return folder;
  }
  return {};
}

}  // namespace peakgate
