#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/system/files.h"
#include "store/git/repository.h"
#include "store/git/trees.h"

namespace peakgate {

// The ancestors of HEAD by distance, read only as far as they are asked for.
class History {
 public:
  struct Commit {
    std::string id;
    std::int64_t time = 0;
    int distance = -1;  // until the walk reaches it
    bool read = false;
    std::vector<Commit*> parents;
    std::optional<std::vector<std::string>> added;
    bool moves_store = false;
    std::size_t number = 0;  // in the order of the walk
  };

  History(const Repository& repository, const std::string& head, const fs::path& store,
          const fs::path& cache);

  bool shallow() const { return !cut_.empty(); }
  bool complete() const { return levels_.back().empty(); }

  // The commits at that distance; none past the end.
  const std::vector<Commit*>& Level(int distance);
  // Walks to the end, through the index.
  void Complete();
  bool IsAncestor(const std::string& id);

  // The store's files that this commit added, relative to the store. None at a shallow clone's cut,
  // where every file would look new.
  const std::vector<std::string>& AddedRecords(Commit& commit);
  // Whether HEAD has this file of the store.
  bool IsCommitted(const std::string& record);

  void SaveIndex() const;

 private:
  Commit& Intern(std::string_view id);
  void ReadCommit(Commit& commit);
  void AddLevel();
  void LeaveOutMoved(Commit& commit, const std::string& parent);
  void LoadIndex();

  const Repository& repository_;
  std::string head_;
  std::string store_;                // empty outside the repository
  std::vector<std::string> stores_;  // with the folders that it has moved from
  std::set<std::string> cut_;
  std::string cut_text_;
  fs::path index_;
  Trees trees_;
  std::deque<Commit> commits_;
  std::unordered_map<std::string_view, Commit*> by_id_;
  std::deque<std::vector<Commit*>> levels_;
  std::size_t walked_ = 0;
  int batch_ = 16;
  int ancestry_questions_ = 0;
  int unindexed_reads_ = 0;
};

}  // namespace peakgate
