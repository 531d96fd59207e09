#include "store/records/accepted_changes.h"

#include <algorithm>
#include <cmath>

namespace peakgate {

std::vector<AcceptedChange> ChangesBeforeBranch(const StoredFigures& figures) {
  std::vector<AcceptedChange> changes = figures.earlier_changes;
  if (!figures.since_base || !figures.ratio) return changes;
  // The branch's own records are the last ones, and make up the rest of its ratio.
  double rest = std::log(figures.since_base->ratio / *figures.ratio);
  while (!changes.empty() && std::abs(rest - std::log(changes.back().ratio)) < std::abs(rest)) {
    rest -= std::log(changes.back().ratio);
    changes.pop_back();
  }
  return changes;
}

double RatioOfStack(const StoredFigures& figures,
                    const std::function<bool(const AcceptedChange&)>& came_along) {
  double ratio = figures.since_base.value().ratio;
  for (const AcceptedChange& change : ChangesBeforeBranch(figures)) {
    if (came_along(change)) ratio *= change.ratio;
  }
  return ratio;
}

AcceptedChanges::AcceptedChanges(const std::string& commit, const StoredFigures& figures)
    : figures_(&figures), changes_(figures.earlier_changes) {
  if (figures.is_change && figures.ratio) changes_.push_back({commit, *figures.ratio});
}

bool AcceptedChanges::Lists(const AcceptedChange& change) const {
  return std::ranges::count(changes_, change.commit, &AcceptedChange::commit) > 0;
}

std::vector<AcceptedChange> AcceptedChanges::UnknownTo(const AcceptedChanges& other) const {
  const auto shared = std::find_if(changes_.rbegin(), changes_.rend(),
                                   [&](const AcceptedChange& one) { return other.Lists(one); });
  // The other's list may have dropped those that it knew.
  const bool may_know_more =
      shared == changes_.rend() && other.figures_->earlier_changes.size() >= kMostEarlierChanges;
  if (may_know_more && !changes_.empty()) return {changes_.back()};
  return {shared.base(), changes_.end()};
}

bool AcceptedChanges::MayHaveDropped(const AcceptedChanges& other) const {
  return count() - other.count() > static_cast<int>(kMostEarlierChanges);
}

bool AcceptedChanges::LacksSlowdownOf(const AcceptedChanges& other) const {
  return count() > 0 && !MayHaveDropped(other) && other.RatioBeyond(*this) > 1;
}

bool AcceptedChanges::IsConcurrentWith(const AcceptedChanges& other) const {
  return !MayHaveDropped(other) && !UnknownTo(other).empty() && !other.UnknownTo(*this).empty() &&
         std::max(RatioBeyond(other), other.RatioBeyond(*this)) > 1;
}

double AcceptedChanges::RatioBeyond(const AcceptedChanges& other) const {
  double ratio = 1;
  for (const AcceptedChange& change : UnknownTo(other)) ratio *= change.ratio;
  return ratio;
}

StoredFigures AcceptedChanges::FiguresWith(const AcceptedChanges& other) const {
  StoredFigures figures = *figures_;
  const std::vector<AcceptedChange> others = other.UnknownTo(*this);
  figures.amount *= other.RatioBeyond(*this);
  figures.changes = std::max(count() + static_cast<int>(others.size()), other.count());
  std::vector<AcceptedChange>& earlier = figures.earlier_changes;
  const auto shared = std::find_if(earlier.rbegin(), earlier.rend(),
                                   [&](const AcceptedChange& one) { return other.Lists(one); });
  earlier.insert(shared.base(), others.begin(), others.end());
  return figures;
}

}  // namespace peakgate
