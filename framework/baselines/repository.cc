#include "baselines/repository.h"

#include <algorithm>

#include "baselines/back_ends.h"
#include "baselines/trees.h"
#include "system/content_hash.h"
#include "system/text.h"

namespace peakgate {
namespace {

bool HasGitEntryAbove(fs::path folder) {
  std::error_code ignored;
  for (; !fs::exists(folder / ".git", ignored); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return false;
  }
  return true;
}

}  // namespace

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
