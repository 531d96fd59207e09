#include "store/records/other_branches.h"

#include <unordered_set>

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
std::vector<Placement> OtherBranches::UnknownTo(const Placement& nearest) {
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
  return found;
}

Placement OtherBranches::Latest(const Placement& nearest, const std::string& key) {
  // Format 1 and imported records count no changes, and hold as they always did.
  if (nearest.commit == nullptr || ChangesOf(nearest, key) == 0) return nearest;
  if (!unknown_.contains(nearest.record)) unknown_[nearest.record] = UnknownTo(nearest);
  Placement latest = nearest;
  for (const Placement& other : unknown_[nearest.record]) {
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

}  // namespace peakgate
