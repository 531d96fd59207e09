#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

struct CommitInfo {
  std::string id;
  std::int64_t time = 0;  // the committer's, in seconds
  std::vector<std::string> parents;
};

struct CommitTitle {
  std::string id;
  std::string subject;  // printable
};

struct Changes {
  std::vector<CommitTitle> commits;  // newest first; at most as many as were asked for
  std::size_t commit_count = 0;
  std::vector<std::string> files;  // added, removed or changed; sorted
};

// A git work tree. Commits are full hex ids. Nothing here changes the work tree, the index or a
// ref. Faults are thrown as Error. Use one from a single thread.
class Repository {
 public:
  virtual ~Repository() = default;

  virtual fs::path Root() const = 0;
  // Nothing before the first commit.
  virtual std::optional<std::string> Head() const = 0;
  // In the clone, or fetched.
  bool HasCommit(const std::string& commit) const;
  // The body of a commit, a tree or a file.
  std::string ReadObject(const std::string& id) const;

  // Fetches one commit from the clone's remotes into a new repository in `folder`.
  void Fetch(const std::string& commit, const fs::path& folder) const;
  // From now on, that commit's files can be read and exported. Its history cannot.
  void AddFetched(const std::string& commit, const fs::path& folder);

  // The commit's name for each file of the work tree that git takes for renamed since then.
  std::map<std::string, std::string> RenamesSince(const std::string& commit) const;
  // Tracked files that differ from HEAD, staged or not, submodules included, outside `store`.
  std::vector<std::string> ModifiedFiles(const fs::path& store) const;
  // A hash of the commit's files outside `store`.
  std::string SourceHash(const std::string& commit, const fs::path& store) const;
  // Writes the commit's files, with those of its submodules, into a new folder, where git
  // knows them as that commit. Needs the git program. A submodule that is not checked out stays an
  // empty folder.
  void Export(const std::string& commit, const fs::path& folder) const;

  // What `tip` has that `base` has not, outside `store`. Without a tip it is HEAD, and the work
  // tree's edits count too. Both commits must be there: see HasCommit.
  Changes ChangesSince(const std::string& base, const std::optional<std::string>& tip,
                       const fs::path& store, std::size_t max_commits) const;

  // The path from the root, as git spells it. Empty for what is not below the root.
  std::string PathInTree(const fs::path& path) const;
  // The commits whose parents a shallow clone lacks.
  std::set<std::string> ShallowCut() const;

  // What a back end gives. All else is written once, on top of these.

  // The commit that a revision names, if any.
  virtual std::optional<std::string> Resolve(const std::string& revision) const = 0;
  virtual std::optional<std::string> MergeBase(const std::string& a,
                                               const std::string& b) const = 0;
  // As `git rev-list base..tip`.
  virtual std::vector<std::string> CommitsAfter(const std::string& base,
                                                const std::string& tip) const = 0;
  // The commit, and up to `limit` of its ancestors if they come cheaper together. Parents beyond
  // the cut of a shallow clone may be named.
  virtual std::vector<CommitInfo> ReadCommits(const std::string& commit, int limit) const = 0;
  std::optional<std::string> FirstParent(const std::string& commit) const {
    const std::vector<std::string> parents = ReadCommits(commit, 1).front().parents;
    return parents.empty() ? std::nullopt : std::optional(parents.front());
  }
  virtual bool HasOwnCommit(const std::string& commit) const = 0;
  virtual std::string ReadOwnObject(const std::string& id) const = 0;
  virtual std::vector<std::string> AllModifiedFiles() const = 0;
  // The git folder that linked work trees share.
  virtual fs::path CommonFolder() const = 0;

 private:
  std::map<std::string, std::unique_ptr<Repository>> fetched_;  // by their commit
};

// The repository that holds `folder`, through libgit2 or else the git program. Null when there is
// none. Throws Error when there is one that neither can open.
std::unique_ptr<Repository> OpenRepository(const fs::path& folder);

}  // namespace peakgate
