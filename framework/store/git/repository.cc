#include "store/git/repository.h"

#include <algorithm>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/back_ends.h"
#include "store/git/git_command.h"
#include "store/git/trees.h"

namespace peakgate {
namespace {

bool HasGitEntryAbove(fs::path folder) {
  std::error_code ignored;
  for (; !fs::exists(folder / ".git", ignored); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return false;
  }
  return true;
}

// The first line after the header.
std::string SubjectOfCommit(std::string_view body) {
  constexpr std::size_t kMaxSubjectBytes = 100;
  const std::size_t start = body.find("\n\n");
  if (start == std::string_view::npos) return "";
  const std::string_view message = Trim(body.substr(start));
  return Printable(Trim(message.substr(0, std::min(message.find('\n'), kMaxSubjectBytes))));
}

}  // namespace

bool Repository::HasCommit(const std::string& commit) const {
  return fetched_.contains(commit) || HasOwnCommit(commit);
}

std::string Repository::ReadObject(const std::string& id) const {
  for (const auto& [commit, repository] : fetched_) {
    try {
      return repository->ReadOwnObject(id);
    } catch (const Error&) {
      continue;  // it is of another commit
    }
  }
  return ReadOwnObject(id);
}

void Repository::AddFetched(const std::string& commit, const fs::path& folder) {
  std::unique_ptr<Repository> repository = OpenRepository(folder);
  if (!repository || repository->Root() != fs::canonical(folder) ||
      !repository->HasOwnCommit(commit))
    throw Error("{}: lacks the commit {:.12}", folder.string(), commit);
  fetched_[commit] = std::move(repository);
}

std::map<std::string, std::string> Repository::RenamesSince(const std::string& commit) const {
  Command command =
      GitCommand(Root(), {"diff-index", "-z", "--name-status", "-M30%", "--diff-filter=R", commit});
  if (fetched_.contains(commit))
    command.variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"] =
        fetched_.at(commit)->CommonFolder() / "objects";
  const std::vector<std::string> words = Split(GitOutput(command), '\0');
  std::map<std::string, std::string> old_names;
  for (std::size_t i = 0; i + 2 < words.size(); i += 3) old_names[words[i + 2]] = words[i + 1];
  return old_names;
}

std::vector<std::string> Repository::ModifiedFiles(const fs::path& store) const {
  std::vector<std::string> files = AllModifiedFiles();
  const std::string inside = PathInTree(store) + "/";
  std::erase_if(files, [&](const std::string& file) { return (file + "/").starts_with(inside); });
  std::sort(files.begin(), files.end());
  return files;
}

std::string Repository::SourceHash(const std::string& commit, const fs::path& store) const {
  return HashText(Trees(*this).ListWithout(commit, PathInTree(store)));
}

Changes Repository::ChangesSince(const std::string& base, const std::optional<std::string>& tip,
                                 const fs::path& store, std::size_t max_commits) const {
  const std::string last = tip ? *tip : Head().value_or(base);
  std::vector<std::string> commits =
      fetched_.contains(base) ? std::vector<std::string>() : CommitsAfter(base, last);
  Changes changes{.commit_count = commits.size()};
  commits.resize(std::min(commits.size(), max_commits));
  for (const std::string& id : commits) {
    changes.commits.push_back({id, SubjectOfCommit(ReadObject(id))});
  }
  std::set<std::string> files = Trees(*this).ChangedFiles(base, last, PathInTree(store));
  if (!tip) {
    for (const std::string& file : ModifiedFiles(store)) files.insert(file);
  }
  changes.files.assign(files.begin(), files.end());
  return changes;
}

std::string Repository::PathInTree(const fs::path& path) const {
  if (path.empty() || !IsInside(fs::absolute(path), Root())) return "";
  const fs::path relative = fs::weakly_canonical(fs::absolute(path)).lexically_relative(Root());
  return relative == "." ? "" : Join(Split(relative.native(), '/'), "/");
}

std::set<std::string> Repository::ShallowCut() const {
  const std::vector<std::string> commits =
      Split(TryReadFile(CommonFolder() / "shallow").value_or(""), '\n');
  return {commits.begin(), commits.end()};
}

std::unique_ptr<Repository> OpenRepository(const fs::path& folder) {
  std::error_code error;
  const fs::path start = fs::canonical(folder, error);
  if (error || !HasGitEntryAbove(start)) return nullptr;
  std::unique_ptr<Repository> repository = OpenWithLibgit2(start);
  return repository ? std::move(repository) : OpenWithGitProgram(start);
}

}  // namespace peakgate
