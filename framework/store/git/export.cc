#include <algorithm>

#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/borrowed_repository.h"
#include "store/git/commit_id.h"
#include "store/git/git_command.h"
#include "store/git/repository.h"

namespace peakgate {
namespace {

// A commit of the repository or of a submodule, and where it goes.
struct ExportJob {
  fs::path git_folder;
  fs::path work_tree;  // today's; a submodule may have none
  std::string commit;
  fs::path folder;
};

// The user's index is not touched, and none of their settings thins the files out.
Command ExportCommand(const ExportJob& job, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {"--git-dir=" + job.git_folder.string(),
                                    "--work-tree=" + job.folder.string()};
  for (const char* setting : {"core.sparseCheckout=false", "core.splitIndex=false",
                              "core.fsmonitor=", "core.symlinks=true", "core.hooksPath=/dev/null",
                              "submodule.recurse=false"}) {
    words.insert(words.end(), {"-c", setting});
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  return GitCommand(job.folder, words);
}

// Returns the submodules' commits by path. `git archive` would honour export-ignore; `read-tree`
// also refuses paths that leave the folder, and fetches a partial clone's files in one go.
std::map<std::string, std::string> CheckOutFiles(const ExportJob& job) {
  const TemporaryFolder scratch(job.folder.parent_path(), ".peakgate-index-");
  const auto run = [&](const std::vector<std::string>& arguments) {
    Command command = ExportCommand(job, arguments);
    command.variables["GIT_INDEX_FILE"] = scratch.path() / "index";
    return GitOutput(command);
  };
  run({"read-tree", "--reset", "-u", job.commit});
  constexpr std::string_view kGitlink = "160000 ";
  std::map<std::string, std::string> submodules;
  for (const std::string& entry : Split(run({"ls-files", "--stage", "-z"}), '\0')) {
    if (!entry.starts_with(kGitlink)) continue;
    submodules[entry.substr(entry.find('\t') + 1)] =
        entry.substr(kGitlink.size(), job.commit.size());
  }
  return submodules;
}

// A submodule's repository is kept under its name, which outlives a move or a removal.
std::optional<std::string> SubmoduleName(const ExportJob& job, const std::string& path) {
  constexpr std::string_view kSection = "submodule.";
  const std::string ending = ".path\n" + path;
  const Captured list = RunCaptured(
      ExportCommand(job, {"config", "-z", "--blob", job.commit + ":.gitmodules", "--list"}));
  for (std::string entry : Split(list.output, '\0')) {
    if (!entry.starts_with(kSection)) continue;
    entry.erase(0, kSection.size());
    if (!entry.ends_with(ending)) continue;
    entry.resize(entry.size() - ending.size());
    const fs::path name(entry);
    if (name.is_relative() && std::find(name.begin(), name.end(), "..") == name.end()) return entry;
  }
  return std::nullopt;
}

std::vector<fs::path> SubmoduleRepositories(const ExportJob& job, const std::string& path) {
  std::vector<fs::path> places = {job.work_tree / path / ".git"};
  if (const std::optional<std::string> name = SubmoduleName(job, path)) {
    for (const char* option : {"--absolute-git-dir", "--git-common-dir"}) {
      places.push_back(job.folder / GitLine(ExportCommand(job, {"rev-parse", option})) / "modules" /
                       *name);
    }
  }
  std::erase_if(places, [](const fs::path& place) { return !fs::exists(place); });
  return places;
}

// Nothing for a submodule that the user builds without.
std::optional<ExportJob> SubmoduleJob(const ExportJob& parent, const std::string& path,
                                      const std::string& commit) {
  ExportJob job{
      .work_tree = parent.work_tree / path, .commit = commit, .folder = parent.folder / path};
  if (fs::weakly_canonical(job.folder) != job.folder) {
    throw Error("commit {:.12} has a link in the place of the submodule {}", parent.commit,
                Printable(path));
  }
  fs::create_directories(job.folder);
  for (const fs::path& place : SubmoduleRepositories(parent, path)) {
    job.git_folder = place;
    if (RunCaptured(ExportCommand(job, {"cat-file", "-e", commit})).status.ok()) return job;
  }
  if (fs::is_directory(job.work_tree) && fs::is_empty(job.work_tree)) return std::nullopt;
  throw Error(
      "{}: this submodule's commit {} is not in the clone; fetch it there, or check out {:.12} "
      "once "
      "and run `git submodule update --init --recursive`",
      Printable(job.work_tree.string()), commit, parent.commit);
}

void RunExport(const ExportJob& job) {
  for (const auto& [path, commit] : CheckOutFiles(job)) {
    if (const std::optional<ExportJob> submodule = SubmoduleJob(job, path, commit)) {
      RunExport(*submodule);
    }
  }
  BorrowRepository(job.git_folder, job.commit, job.folder);
}

}  // namespace

void Repository::Export(const std::string& commit, const fs::path& folder) const {
  if (!IsCommitId(commit)) throw Error("\"{}\" is not a full commit id", Printable(commit));
  try {
    fs::create_directories(folder);
    if (!fs::is_empty(folder)) {
      throw Error("{}: is not empty, so no commit is written into it", folder.string());
    }
    const fs::path holder = fetched_.contains(commit) ? fetched_.at(commit)->Root() : Root();
    RunExport({.git_folder = GitLine(GitCommand(holder, {"rev-parse", "--absolute-git-dir"})),
               .work_tree = Root(),
               .commit = commit,
               .folder = fs::canonical(folder)});
  } catch (const fs::filesystem_error& error) {
    throw Error("{}: cannot write commit {:.12} into it: {}", folder.string(), commit,
                error.code().message());
  }
}

}  // namespace peakgate
