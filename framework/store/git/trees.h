#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "store/git/repository.h"

namespace peakgate {

// Reads the files of commits from git's tree objects, with either back end. Paths are relative to
// the root.
class Trees {
 public:
  explicit Trees(const Repository& repository) : repository_(repository) {}

  bool Holds(const std::string& commit, const std::string& path);

  // The files below `folder`, relative to it, that the commit has and none of its parents has.
  std::vector<std::string> AddedFiles(const std::string& commit,
                                      const std::vector<std::string>& parents,
                                      const std::string& folder);

  // The files outside `folder` that only one of the commits has, or that differ between them.
  std::set<std::string> ChangedFiles(const std::string& a, const std::string& b,
                                     const std::string& folder);

  // Nothing where the commit has no such file.
  std::optional<std::string> Content(const std::string& commit, const std::string& path);

  // The names in one folder of a commit, each with its object's id.
  std::map<std::string, std::string> List(const std::string& commit, const std::string& folder);

  // Bytes that stand for the names, modes and contents of all files outside `folder`.
  std::string ListWithout(const std::string& commit, const std::string& folder);

 private:
  struct Entry {
    std::string_view mode;
    std::string_view name;
    std::string_view raw_id;

    bool operator==(const Entry&) const = default;
    bool is_tree() const { return mode == "40000" || mode == "040000"; }
    std::string Id() const;
  };
  struct Tree {
    std::string id;
    std::string body;
    std::vector<Entry> entries;  // views of `body`

    const Entry* Find(std::string_view name) const;
  };

  // The empty id stands for a folder that is not there.
  std::shared_ptr<const Tree> Read(const std::string& id);
  std::string FolderId(const std::string& commit, const std::string& folder);
  void CollectAdded(const std::string& now, const std::string& before, const std::string& prefix,
                    std::vector<std::string>& files);
  void CollectChanged(const std::string& a, const std::string& b, const std::string& prefix,
                      const std::string& left_out, std::set<std::string>& files);
  std::string ListTreeWithout(const std::string& id, std::string_view folder);

  const Repository& repository_;
  std::deque<std::shared_ptr<const Tree>> recent_;
  std::unordered_map<std::string, std::string> folder_ids_;
};

}  // namespace peakgate
