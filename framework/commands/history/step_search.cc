#include "commands/history/step_search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include "commands/bisect/search.h"

namespace peakgate::history {
namespace {

// Two changes that cancel each other show only if a point lies between them.
constexpr std::size_t kFirstStretches = 12;

// Of two independent ratios against the same anchor.
Interval Quotient(const Interval& later, const Interval& earlier) {
  const double estimate = later.estimate / earlier.estimate;
  const double reach =
      std::hypot(std::log(later.high / later.estimate), std::log(earlier.high / earlier.estimate));
  return {estimate / std::exp(reach), estimate, estimate * std::exp(reach)};
}

double SizeOf(const Interval& ratio) { return std::abs(std::log(ratio.estimate)); }

class Surveyor {
 public:
  Surveyor(const SurveyPlan& plan, const Probes& probes)
      : plan_(plan), probes_(&probes), least_(std::max(std::log1p(plan.least_step), 1e-9)) {}

  void MeasureEvenly() {
    const std::size_t stretches =
        std::max<std::size_t>(1, std::min({kFirstStretches, plan_.last, plan_.most_builds / 3}));
    for (std::size_t i = 0; i <= stretches; ++i) Try(plan_.last - i * plan_.last / stretches);
  }

  // Where the oldest or the newest commits are broken, a change could hide next to them.
  void FindEnds() {
    if (costs_.empty()) return;
    for (auto broken = tried_.find(costs_.begin()->first);
         broken != tried_.begin() && HasBuildsLeft();) {
      const std::size_t gap = *broken - *std::prev(broken);
      if (gap < 2) break;
      Try(*broken - gap / 2);
      broken = tried_.find(costs_.begin()->first);
    }
    for (auto last = tried_.find(costs_.rbegin()->first);
         std::next(last) != tried_.end() && HasBuildsLeft();) {
      const std::size_t gap = *std::next(last) - *last;
      if (gap < 2) break;
      Try(*last + gap / 2);
      last = tried_.find(costs_.rbegin()->first);
    }
  }

  // Splits the stretch with the largest change, again and again. A step stays whole, and a creep
  // falls apart.
  void Narrow() {
    while (HasBuildsLeft()) {
      std::optional<std::size_t> next;
      double largest = kSuspicion * least_;
      for (const bisect::Bracket& stretch : Stretches()) {
        const std::optional<std::size_t> position = bisect::NextPosition(stretch, tried_);
        // Broken commits come in runs, whose inside is the least likely place to learn more.
        const auto broken =
            std::distance(tried_.upper_bound(stretch.fast), tried_.find(stretch.slow));
        const double size = SizeOf(ChangeOver(stretch));
        if (!position || size <= kSuspicion * least_) continue;
        const double worth = kSuspicion * least_ + size / static_cast<double>(1 + 4 * broken);
        if (worth <= largest) continue;
        largest = worth;
        next = position;
      }
      if (!next) return;
      Try(*next);
    }
  }

  Timeline Conclude() const {
    Timeline timeline;
    for (const auto& [position, cost] : costs_) {
      const Interval& oldest = costs_.begin()->second;
      timeline.points.push_back(
          {.position = position,
           .ratio = {cost.low / oldest.estimate, cost.estimate / oldest.estimate,
                     cost.high / oldest.estimate}});
    }
    const std::vector<bisect::Bracket> stretches = Stretches();
    std::size_t calm_since = 0;
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      const std::optional<TimelineChange> change = SuddenChange(stretches[i], i);
      if (!change) continue;
      AddCreeps(calm_since, i, timeline);
      timeline.changes.push_back(*change);
      calm_since = i + 1;
    }
    if (!stretches.empty()) AddCreeps(calm_since, stretches.size(), timeline);
    return timeline;
  }

 private:
  // Below the least step, since each point has its error.
  static constexpr double kSuspicion = 0.75;

  bool HasBuildsLeft() const { return tried_.size() < plan_.most_builds; }

  void Try(std::size_t position) {
    if (!HasBuildsLeft() || !tried_.insert(position).second) return;
    if (const std::optional<Interval> cost = probes_->against_anchor(position))
      costs_[position] = *cost;
  }

  std::vector<bisect::Bracket> Stretches() const {
    std::vector<bisect::Bracket> stretches;
    for (auto point = costs_.begin(); point != costs_.end() && std::next(point) != costs_.end();
         ++point) {
      stretches.push_back({point->first, std::next(point)->first});
    }
    return stretches;
  }

  Interval ChangeOver(const bisect::Bracket& stretch) const {
    return Quotient(costs_.at(stretch.slow), costs_.at(stretch.fast));
  }

  // The search picks what looks large, so only a fresh measurement of the two against each other
  // counts.
  std::optional<Interval> Confirmed(const bisect::Bracket& stretch) const {
    if (SizeOf(ChangeOver(stretch)) <= kSuspicion * least_) return std::nullopt;
    const std::optional<Interval> ratio = probes_->directly(stretch.fast, stretch.slow);
    if (!ratio || SizeOf(*ratio) <= least_) return std::nullopt;
    const bool is_sure = std::log(ratio->low) > least_ / 2 || std::log(ratio->high) < -least_ / 2;
    return is_sure ? ratio : std::nullopt;
  }

  std::optional<TimelineChange> SuddenChange(const bisect::Bracket& stretch,
                                             std::size_t index) const {
    const std::optional<Interval> ratio = Confirmed(stretch);
    if (!ratio) return std::nullopt;
    const bool is_open = bisect::NextPosition(stretch, tried_).has_value();
    return TimelineChange{is_open ? TimelineChange::Kind::kOpen : TimelineChange::Kind::kStep,
                          index, index + 1, *ratio};
  }

  // Among these points, the largest rise or fall, and then the same on either side of it.
  void AddCreeps(std::size_t first, std::size_t last, Timeline& timeline) const {
    const std::vector<TimelinePoint>& points = timeline.points;
    const auto is_lower = [](const TimelinePoint& a, const TimelinePoint& b) {
      return a.ratio.estimate < b.ratio.estimate;
    };
    const auto start = points.begin() + static_cast<std::ptrdiff_t>(first);
    const auto [lowest, highest] =
        std::minmax_element(start, start + static_cast<std::ptrdiff_t>(last - first + 1), is_lower);
    const auto from = static_cast<std::size_t>(std::min(lowest, highest) - points.begin());
    const auto to = static_cast<std::size_t>(std::max(lowest, highest) - points.begin());
    // Neighbours have been looked at as a step.
    if (to - from < 2) return;
    const std::optional<Interval> ratio = Confirmed({points[from].position, points[to].position});
    if (!ratio) return;
    AddCreeps(first, from, timeline);
    timeline.changes.push_back({TimelineChange::Kind::kCreep, from, to, *ratio});
    AddCreeps(to, last, timeline);
  }

  SurveyPlan plan_;
  const Probes* probes_;
  double least_;  // the logarithm of the least step
  std::set<std::size_t> tried_;
  std::map<std::size_t, Interval> costs_;
};

}  // namespace

Timeline Survey(const SurveyPlan& plan, const Probes& probes) {
  Surveyor surveyor(plan, probes);
  surveyor.MeasureEvenly();
  surveyor.FindEnds();
  surveyor.Narrow();
  return surveyor.Conclude();
}

}  // namespace peakgate::history
