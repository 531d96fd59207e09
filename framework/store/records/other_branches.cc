#include "store/records/other_branches.h"

#include <algorithm>
#include <unordered_set>

#include "store/records/accepted_changes.h"

namespace peakgate {
namespace {

// To learn what a commit added is slow, so squashed branches are sought only this far.
constexpr std::size_t kMostCommitsExamined = 100;
constexpr std::size_t kMostRecordsBehind = 12;

}  // namespace

int OtherBranches::ChangesOf(const Placement& placement, const std::string& key) {
  for (const Recording& recording : catalog_.RecordHolding(*placement.record, key).recordings) {
    if (recording.workloads.contains(key)) return recording.workloads.at(key).changes;
    if (recording.removed.contains(key)) return recording.removed.at(key);
  }
  return 0;
}

std::optional<StoredFigures> OtherBranches::FiguresOf(const Placement& placement,
                                                      const std::string& key) {
  if (!placement.record->damage.empty() || placement.record->TimeOf(key) == nullptr)
    return std::nullopt;
  for (const Recording& recording : catalog_.RecordHolding(*placement.record, key).recordings) {
    if (recording.workloads.contains(key)) return recording.workloads.at(key);
  }
  return std::nullopt;
}

bool OtherBranches::FollowsAMerge(const History::Commit& commit) {
  for (int distance = 1; distance <= commit.distance; ++distance) {
    if (history_.Level(distance).size() > 1) return true;
  }
  return false;
}

void OtherBranches::AddRecordsOf(History::Commit& commit, bool with_stand_ins,
                                 std::vector<Placement>& found) {
  for (const Catalog::Entry* record : catalog_.Of(commit.id)) found.push_back({record, &commit});
  if (!with_stand_ins) return;
  for (const std::string& name : history_.AddedRecords(commit)) {
    const Catalog::Entry* record = catalog_.Named(name);
    if (record != nullptr && !history_.IsAncestor(record->folder.commit) &&
        history_.IsCommitted(name)) {
      found.push_back({record, &commit});
    }
  }
}

// Where its branch was squashed or rebased, nothing tells which of the records before it it knew.
const std::vector<Placement>& OtherBranches::UnknownTo(const Placement& nearest) {
  if (unknown_.contains(nearest.record)) return unknown_[nearest.record];
  std::unordered_set<std::string> unseen;
  if (FollowsAMerge(*nearest.commit)) {
    for (std::string& id : repository_.CommitsAfter(nearest.commit->id, head_)) {
      unseen.insert(std::move(id));
    }
  }
  std::vector<Placement> found;
  std::size_t examined = 0;
  const auto looks_behind = [&] {
    return nearest.stands_in() && examined < kMostCommitsExamined &&
           found.size() < kMostRecordsBehind;
  };
  for (int distance = 0; (!unseen.empty() || looks_behind()) && !history_.Level(distance).empty();
       ++distance) {
    for (History::Commit* commit : history_.Level(distance)) {
      if (unseen.erase(commit->id) != 0 ||
          (distance >= nearest.commit->distance && looks_behind())) {
        AddRecordsOf(*commit, examined++ < kMostCommitsExamined, found);
      }
    }
  }
  return unknown_[nearest.record] = std::move(found);
}

Placement OtherBranches::Latest(const Placement& nearest, const std::string& key) {
  // Format 1 and imported records count no changes, and hold as they always did.
  if (nearest.commit == nullptr || ChangesOf(nearest, key) == 0) return nearest;
  Placement latest = nearest;
  for (const Placement& other : UnknownTo(nearest)) {
    if (other.commit == nearest.commit || !other.record->damage.empty() ||
        other.record->TimeOf(key) == nullptr) {
      continue;
    }
    const int lead = ChangesOf(other, key) - ChangesOf(latest, key);
    const bool fits_better =
        other.commit == latest.commit &&
        other.record->folder.fingerprint_id == nearest.record->folder.fingerprint_id;
    if (lead > 0 || (lead == 0 && fits_better)) latest = other;
  }
  return latest;
}

// Those that count the most changes come first.
std::vector<Placement> OtherBranches::AllConcurrent(const Placement& nearest,
                                                    const std::string& key) {
  std::vector<Placement> found;
  const std::optional<StoredFigures> own = FiguresOf(nearest, key);
  if (nearest.commit == nullptr || !own || own->changes < 2) return found;
  const AcceptedChanges changes(nearest.record->folder.commit, *own);
  for (const Placement& other : UnknownTo(nearest)) {
    const std::optional<StoredFigures> figures = FiguresOf(other, key);
    if (other.commit != nearest.commit && figures &&
        changes.IsConcurrentWith({other.record->folder.commit, *figures}))
      found.push_back(other);
  }
  std::stable_sort(found.begin(), found.end(), [&](const Placement& a, const Placement& b) {
    return ChangesOf(a, key) > ChangesOf(b, key);
  });
  return found;
}

// It is one of them.
const std::set<const History::Commit*>& OtherBranches::CommitsThatHave(
    const History::Commit& commit) {
  std::set<const History::Commit*>& found = descendants_[&commit];
  if (!found.empty()) return found;
  const std::vector<std::string> after = repository_.CommitsAfter(commit.id, head_);
  std::unordered_set<std::string> unseen(after.begin(), after.end());
  std::map<const History::Commit*, std::vector<const History::Commit*>> children;
  for (int distance = 0; !unseen.empty() && !history_.Level(distance).empty(); ++distance) {
    for (const History::Commit* child : history_.Level(distance)) {
      unseen.erase(child->id);
      for (const History::Commit* parent : child->parents) children[parent].push_back(child);
    }
  }
  for (std::vector<const History::Commit*> next = {&commit}; !next.empty();) {
    const History::Commit* one = next.back();
    next.pop_back();
    if (found.insert(one).second)
      next.insert(next.end(), children[one].begin(), children[one].end());
  }
  return found;
}

std::optional<OtherBranches::Meeting> OtherBranches::MeetingOf(const Placement& nearest,
                                                               const std::string& key) {
  std::optional<Meeting> latest;
  std::vector<Placement> all = AllConcurrent(nearest, key);
  for (const Placement& other : all) {
    const auto& have_nearest = CommitsThatHave(*nearest.commit);
    const auto& have_other = CommitsThatHave(*other.commit);
    const auto has_both = [&](const History::Commit* commit) {
      return have_nearest.contains(commit) && have_other.contains(commit);
    };
    const History::Commit* first = history_.Level(0).front();
    while (std::ranges::any_of(first->parents, has_both)) {
      // What counts is where the second reached this line, not where its branch took in the first.
      const History::Commit* line = first->parents.front();
      if (have_nearest.contains(line) != have_other.contains(line)) break;
      first = *std::ranges::find_if(first->parents, has_both);
    }
    if (first->parents.empty() || (latest && latest->commit->distance <= first->distance)) continue;
    latest = have_nearest.contains(first->parents.front()) ? Meeting{first, other, nearest}
                                                           : Meeting{first, nearest, other};
  }
  all.push_back(nearest);
  if (latest) latest->all = std::move(all);
  return latest;
}

std::optional<AcceptedChange> OtherBranches::SlowdownUnknownTo(const Placement& chosen,
                                                               const std::string& key) {
  constexpr std::size_t kMostRecords = 8;
  const std::optional<StoredFigures> own = FiguresOf(chosen, key);
  if (!own) return std::nullopt;
  if (!all_) all_ = catalog_.All();
  std::multimap<std::string_view, const Catalog::Entry*, std::greater<>> by_time;
  for (const Catalog::Entry* record : *all_) {
    if (const std::string* time = record->TimeOf(key)) by_time.emplace(*time, record);
    if (by_time.size() > kMostRecords) by_time.erase(std::prev(by_time.end()));
  }
  const AcceptedChanges changes(chosen.record->folder.commit, *own);
  for (const auto& [time, record] : by_time) {
    const std::optional<StoredFigures> figures = FiguresOf({record}, key);
    if (!figures || record->folder.commit == chosen.record->folder.commit) continue;
    const AcceptedChanges others(record->folder.commit, *figures);
    if (changes.LacksSlowdownOf(others))
      return AcceptedChange{record->folder.commit, others.RatioBeyond(changes)};
  }
  return std::nullopt;
}

}  // namespace peakgate
