#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/records/choice.h"

namespace peakgate {

// Each record holds every workload, so after a merge the nearest one may lack what another branch
// accepted. Of the records that it did not know, the one that counts more changes outranks it.
class OtherBranches {
 public:
  // Where two branches meet that have each accepted a change.
  struct Meeting {
    const History::Commit* commit = nullptr;  // the first of HEAD's line that has both
    Placement incoming;                       // which its first parent lacks
    Placement other;
    std::vector<Placement> all;  // those two, and the records of further branches
  };

  // All must outlive it.
  OtherBranches(const Repository& repository, const std::string& head, Catalog& catalog,
                History& history)
      : repository_(repository), head_(head), catalog_(catalog), history_(history) {}

  Placement Latest(const Placement& nearest, const std::string& key);
  // Of its branch with another; the latest, if there are several.
  std::optional<Meeting> MeetingOf(const Placement& nearest, const std::string& key);
  // For a shallow clone, which has only the records to go by.
  std::optional<AcceptedChange> SlowdownUnknownTo(const Placement& chosen, const std::string& key);

 private:
  int ChangesOf(const Placement& placement, const std::string& key);
  std::optional<StoredFigures> FiguresOf(const Placement& placement, const std::string& key);
  std::vector<Placement> AllConcurrent(const Placement& nearest, const std::string& key);
  const std::set<const History::Commit*>& CommitsThatHave(const History::Commit& commit);
  bool FollowsAMerge(const History::Commit& commit);
  void AddRecordsOf(History::Commit& commit, bool with_stand_ins, std::vector<Placement>& found);
  const std::vector<Placement>& UnknownTo(const Placement& nearest);

  const Repository& repository_;
  const std::string& head_;
  Catalog& catalog_;
  History& history_;
  std::optional<std::vector<const Catalog::Entry*>> all_;
  std::map<const Catalog::Entry*, std::vector<Placement>> unknown_;
  std::map<const History::Commit*, std::set<const History::Commit*>> descendants_;
};

}  // namespace peakgate
