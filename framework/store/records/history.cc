#include "store/records/history.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/system/text.h"
#include "store/records/index_file.h"

namespace peakgate {

History::History(const Repository& repository, const std::string& head, const fs::path& store,
                 const fs::path& cache)
    : repository_(repository),
      head_(head),
      store_(repository.PathInTree(store)),
      stores_{store_},
      cut_(repository.ShallowCut()),
      cut_text_(Join({cut_.begin(), cut_.end()}, " ")),
      index_(IndexPath(cache, repository.Root() / store_, "history")),
      trees_(repository) {
  Commit& first = Intern(head);
  first.distance = 0;
  first.number = walked_++;
  ReadCommit(first);
  levels_.push_back({&first});
}

History::Commit& History::Intern(std::string_view id) {
  if (const auto known = by_id_.find(id); known != by_id_.end()) return *known->second;
  Commit& commit = commits_.emplace_back(Commit{.id = std::string(id)});
  by_id_.emplace(commit.id, &commit);
  return commit;
}

void History::ReadCommit(Commit& commit) {
  if (commit.read) return;
  constexpr int kLargestBatch = 16384;
  int fresh = 0;
  for (const CommitInfo& info : repository_.ReadCommits(commit.id, batch_)) {
    Commit& entry = info.id == commit.id ? commit : Intern(info.id);
    if (entry.read) continue;
    entry.read = true;
    entry.time = info.time;
    ++fresh;
    if (cut_.contains(info.id)) continue;
    for (const std::string& parent : info.parents) entry.parents.push_back(&Intern(parent));
  }
  if (!commit.read) throw Error("{}: {} is not a commit", repository_.Root().string(), commit.id);
  unindexed_reads_ += fresh;
  // Batches grow while they bring news, and shrink on a side branch of history already read.
  batch_ = std::clamp(4 * fresh, 64, kLargestBatch);
}

void History::AddLevel() {
  std::vector<Commit*> level;
  for (const Commit* child : levels_.back()) {
    for (Commit* parent : child->parents) {
      if (parent->distance >= 0) continue;
      ReadCommit(*parent);
      parent->distance = child->distance + 1;
      parent->number = walked_++;
      level.push_back(parent);
    }
  }
  levels_.push_back(std::move(level));
}

const std::vector<History::Commit*>& History::Level(int distance) {
  const auto wanted = static_cast<std::size_t>(distance);
  while (wanted >= levels_.size() && !complete()) AddLevel();
  return levels_[std::min(wanted, levels_.size() - 1)];
}

void History::Complete() {
  if (complete()) return;
  LoadIndex();
  while (!complete()) AddLevel();
}

bool History::IsAncestor(const std::string& id) {
  const auto reached = [&] {
    const auto known = by_id_.find(id);
    return known != by_id_.end() && known->second->distance >= 0;
  };
  if (reached()) return true;
  // Each question to git may be a walk of its own.
  constexpr int kMostQuestions = 8;
  if (shallow() || ++ancestry_questions_ > kMostQuestions) Complete();
  if (complete()) return reached();
  return repository_.HasOwnCommit(id) && repository_.MergeBase(id, head_) == id;
}

const std::vector<std::string>& History::AddedRecords(Commit& commit) {
  if (commit.added) return *commit.added;
  if (store_.empty() || cut_.contains(commit.id)) return commit.added.emplace();
  std::vector<std::string> parents;
  parents.reserve(commit.parents.size());
  for (const Commit* parent : commit.parents) parents.push_back(parent->id);
  if (complete()) ++unindexed_reads_;
  std::vector<std::string>& added = commit.added.emplace();
  for (const std::string& store : stores_) {
    if (added.empty()) added = trees_.AddedFiles(commit.id, parents, store);
  }
  if (!added.empty() && !parents.empty()) LeaveOutMoved(commit, parents.front());
  return added;
}

// A record that only moved belongs to the commit that added it to the store's earlier folder.
void History::LeaveOutMoved(Commit& commit, const std::string& parent) {
  const auto holds_store = [&](const std::string& store) { return trees_.Holds(parent, store); };
  if (std::any_of(stores_.begin(), stores_.end(), holds_store)) return;
  std::vector<std::string>& added = *commit.added;
  const std::set<std::string> names(added.begin(), added.end());
  std::set<std::string> moved;
  for (const fs::path file : trees_.ChangedFiles(parent, commit.id, store_)) {
    const fs::path folder = file.parent_path().parent_path().parent_path();
    const std::string name = file.lexically_relative(folder);
    if (folder.empty() || !names.contains(name) || !trees_.Holds(parent, file)) continue;
    if (moved.empty()) stores_.push_back(folder);
    moved.insert(name);
  }
  commit.moves_store =
      std::erase_if(added, [&](const std::string& name) { return moved.contains(name); }) > 0;
}

bool History::IsCommitted(const std::string& record) {
  return !store_.empty() && trees_.Holds(head_, store_ + "/" + record);
}

// A commit's id fixes all that is kept of it, so the index stays true as HEAD moves. Only the cut
// of a shallow clone changes what a commit's parents seem to be.
void History::LoadIndex() {
  IndexReader index(index_);
  if (index.Text() != cut_text_) return;
  std::vector<Commit*> listed(index.Count());
  by_id_.reserve(by_id_.size() + listed.size());
  for (Commit*& commit : listed) commit = &Intern(index.Text());
  for (Commit* commit : listed) {
    if (commit->read && unindexed_reads_ > 0) --unindexed_reads_;
    commit->read = true;
    commit->time = static_cast<std::int64_t>(index.Number());
    commit->parents.resize(index.Count());
    for (Commit*& parent : commit->parents) parent = listed[index.Number() % listed.size()];
    if (index.Number() == 0) continue;
    std::vector<std::string> added(index.Count());
    for (std::string& file : added) file = index.Text();
    if (!commit->added) commit->added = std::move(added);
  }
}

void History::SaveIndex() const {
  // Fewer are read again faster than the index is written.
  constexpr int kReadsWorthSaving = 500;
  if (!complete() || unindexed_reads_ < kReadsWorthSaving) return;
  IndexWriter index;
  index.AddText(cut_text_);
  index.AddNumber(walked_);
  for (const std::vector<Commit*>& level : levels_) {
    for (const Commit* commit : level) index.AddText(commit->id);
  }
  for (const std::vector<Commit*>& level : levels_) {
    for (const Commit* commit : level) {
      index.AddNumber(static_cast<std::uint64_t>(commit->time));
      index.AddNumber(commit->parents.size());
      for (const Commit* parent : commit->parents) index.AddNumber(parent->number);
      const bool is_kept = commit->added && !commit->moves_store;  // a move must be found again
      index.AddNumber(is_kept ? 1 : 0);
      if (!is_kept) continue;
      index.AddNumber(commit->added->size());
      for (const std::string& file : *commit->added) index.AddText(file);
    }
  }
  index.Save(index_);
}

}  // namespace peakgate
