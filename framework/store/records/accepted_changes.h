#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/records/record.h"

namespace peakgate {

// The earlier changes that the ratio in `since_base` does not hold.
std::vector<AcceptedChange> ChangesBeforeBranch(const StoredFigures& figures);
// That ratio, with the changes of the branches below it that came along. It needs `since_base`.
double RatioOfStack(const StoredFigures& figures,
                    const std::function<bool(const AcceptedChange&)>& came_along);

// What a workload's record and those before it have accepted. Records of two branches are told
// apart by it, since a squash leaves no history to ask.
class AcceptedChanges {
 public:
  // The figures must outlive it.
  AcceptedChanges(const std::string& commit, const StoredFigures& figures);

  // Whether each has a change that the other did not know, and one of them is a slowdown.
  bool IsConcurrentWith(const AcceptedChanges& other) const;
  bool LacksSlowdownOf(const AcceptedChanges& other) const;
  std::vector<AcceptedChange> UnknownTo(const AcceptedChanges& other) const;
  // Of those.
  double RatioBeyond(const AcceptedChanges& other) const;
  // As if the record had been made with the other's changes too.
  StoredFigures FiguresWith(const AcceptedChanges& other) const;

  int count() const { return figures_->changes; }

 private:
  bool MayHaveDropped(const AcceptedChanges& other) const;
  bool Lists(const AcceptedChange& change) const;

  const StoredFigures* figures_;
  std::vector<AcceptedChange> changes_;  // oldest first
};

}  // namespace peakgate
