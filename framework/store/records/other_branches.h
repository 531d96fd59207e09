#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/records/choice.h"

namespace peakgate {

// Each record holds every workload, so after a merge the nearest one may lack what another branch
// accepted. Of the records that it did not know, the one that counts more changes outranks it.
class OtherBranches {
 public:
  // All must outlive it.
  OtherBranches(const Repository& repository, const std::string& head, Catalog& catalog,
                History& history)
      : repository_(repository), head_(head), catalog_(catalog), history_(history) {}

  Placement Latest(const Placement& nearest, const std::string& key);

 private:
  int ChangesOf(const Placement& placement, const std::string& key);
  bool FollowsAMerge(const History::Commit& commit);
  void AddRecordsOf(History::Commit& commit, bool with_stand_ins, std::vector<Placement>& found);
  std::vector<Placement> UnknownTo(const Placement& nearest);

  const Repository& repository_;
  const std::string& head_;
  Catalog& catalog_;
  History& history_;
  std::map<const Catalog::Entry*, std::vector<Placement>> unknown_;
};

}  // namespace peakgate
