#include "store/trend/chain.h"

#include <algorithm>
#include <cmath>

namespace peakgate {
namespace {

constexpr double kDeviationsIn99 = 2.576;
// Of its size: how much more or less the same change may cost on other hardware.
constexpr double kHardwareSpread = 0.15;

float Squared(double value) { return static_cast<float>(value * value); }

std::string AnchorName(const std::string& recorded, const std::string& stand_in) {
  return ShortCommit(recorded) + ShortCommit(stand_in);
}

// Two runs of one commit.
void JoinPoints(LevelPoint& point, const LevelPoint& other) {
  point.link_variance += other.link_variance;
  point.follows_new_baseline |= other.follows_new_baseline;
  if (point.noise == 0) return;
  const float share = Squared(point.noise) / (Squared(point.noise) + Squared(other.noise));
  point.level += share * (other.level - point.level);
  point.noise = std::min(point.noise, other.noise);
}

}  // namespace

double Chain::least_size() const {
  constexpr double kLeastInANote = 5e-4;
  return std::max(std::log1p(workload_->tolerance), kLeastInANote);
}

// A cheaper input that came with slower code counts only once that code is fixed.
NotedRatio Chain::WithoutHiddenSlowdown(NotedRatio ratio) {
  if (ratio.of_code == 0) {
    gain_left_out_ = 0;
  } else if (last_ratio_.of_code == 0) {
    const bool shows = ratio.ratio > last_ratio_.ratio + least_size();
    gain_left_out_ = shows ? 0 : std::min(last_ratio_.ratio, 0.0F) + ratio.of_code - ratio.ratio;
  }
  ratio.ratio += gain_left_out_;
  return ratio;
}

void Chain::Add(const NotedWorkload& workload, const NotedRatio& noted, const Place& place,
                const Commits& commits) {
  LevelPoint point{.noise = static_cast<float>(noted.margin / kDeviationsIn99)};
  const NotedRatio last = last_ratio_;
  const bool has_new_baseline =
      workload_ == nullptr ||
      (&workload != workload_ &&
       (workload.baseline != workload_->baseline || workload.stand_in != workload_->stand_in));
  if (has_new_baseline) {
    TurnTo(workload, noted.ratio, place.position, commits, point);
    last_ratio_ = {};
  }
  workload_ = &workload;
  const NotedRatio ratio = WithoutHiddenSlowdown(noted);
  // The gate stops as soon as it is sure, so it is surer of a change than its interval says.
  const bool repeats_change = last.is_change && ratio.ratio * last.ratio > 0;
  if (ratio.is_change && !repeats_change) {
    point.is_confirmed = ratio.ratio > 0;  // a gain gets no fresh pairs
    point.noise =
        std::min(point.noise, static_cast<float>(std::abs(ratio.ratio) / (commits.deviations + 1)));
  }
  if (!has_new_baseline && place.has_other_hardware) {
    point.link_variance =
        Squared(kHardwareSpread * std::min<double>(std::abs(ratio.ratio), std::abs(last.ratio)));
  }
  last_ratio_ = ratio;
  point.level = static_cast<float>(baseline_level_ + ratio.ratio);
  if (!positions_.empty() && positions_.back() == place.position)
    return JoinPoints(points_.back(), point);
  points_.push_back(point);
  positions_.push_back(place.position);
}

void Chain::CutAt(std::uint32_t position) {
  positions_.erase(std::lower_bound(positions_.begin(), positions_.end(), position),
                   positions_.end());
  points_.resize(positions_.size());
  std::erase_if(links_, [&](const Link& link) { return link.point >= points_.size(); });
  std::erase_if(baselines_, [&](const auto& entry) { return entry.second.position >= position; });
  Anchor last;
  for (const auto& [commit, anchor] : baselines_) {
    if (anchor.position >= last.position) last = anchor;
  }
  workload_ = last.workload;
  baseline_level_ = last.level;
}

bool Chain::HasRecord(const std::string& commit) const {
  const auto found = baselines_.lower_bound(ShortCommit(commit));
  return found != baselines_.end() && found->first.starts_with(ShortCommit(commit));
}

// A pull request is held to its base, and a small step also to the last record.
bool Chain::IsChange(const NotedWorkload& workload, double since_record) const {
  if (workload.base.empty()) return std::abs(since_record) > least_size();
  const double ratio = std::log(workload.recorded_ratio.value_or(1));
  return std::abs(ratio) > least_size() || (ratio > 0 && since_record > least_size());
}

void Chain::TurnTo(const NotedWorkload& workload, double ratio, std::uint32_t position,
                   const Commits& commits, LevelPoint& next) {
  const std::string name = AnchorName(workload.baseline, workload.stand_in);
  if (const auto known = baselines_.find(name); known != baselines_.end()) {
    baseline_level_ = known->second.level;
    return;
  }
  if (workload_ != nullptr) {
    const double before = baseline_level_;
    const bool is_new = !HasRecord(workload.baseline);
    next.follows_new_baseline = true;
    if (const std::optional<double> measured = LevelByRun(workload, commits, next)) {
      baseline_level_ = *measured;
    } else if (const std::optional<double> start = LevelBefore(workload, commits)) {
      baseline_level_ = *start + std::log(workload.measured->ratio);
      next.link_variance = Squared(NoiseOfRecord());
      next.is_announced = std::abs(baseline_level_ - points_.back().level) > least_size();
    } else if (is_new || (workload.stand_in.empty() && LevelOfBase(workload, commits))) {
      baseline_level_ = LevelByRecord(workload, commits, next);
    } else if (const auto recorded =
                   baselines_.find(AnchorName(workload.baseline, workload.baseline));
               recorded != baselines_.end()) {
      baseline_level_ = recorded->second.level;  // from before the first note
    } else {
      // The recorded commit can no longer be had, or can be had again.
      baseline_level_ = points_.back().level - ratio;
    }
    const bool is_accepted =
        IsChange(workload, baseline_level_ - before) && !workload.reason.empty();
    if (is_new && (is_accepted || !workload.remark.empty()))
      links_.push_back({points_.size() - (positions_.back() == position ? 1 : 0), &workload});
  }
  baselines_[name] = {baseline_level_, position, &workload};
}

std::optional<double> Chain::LevelOfBase(const NotedWorkload& workload,
                                         const Commits& commits) const {
  const std::optional<std::uint32_t> position = commits.position_up_to(workload.base);
  if (!position) return std::nullopt;
  const auto after = std::upper_bound(positions_.begin() + 1, positions_.end(), *position);
  return points_[static_cast<std::size_t>(after - positions_.begin()) - 1].level;
}

const LevelPoint* Chain::PointOf(const std::string& commit, const Commits& commits) const {
  const std::optional<std::uint32_t> own = commits.position_of(commit);
  const auto found = std::lower_bound(positions_.begin(), positions_.end(), own.value_or(0));
  if (!own || found == positions_.end() || *found != *own) return nullptr;
  return &points_[static_cast<std::size_t>(found - positions_.begin())];
}

// Of the baseline that a stand-in was measured against.
std::optional<double> Chain::LevelBefore(const NotedWorkload& workload,
                                         const Commits& commits) const {
  if (!workload.measured) return std::nullopt;
  const std::string& commit = workload.measured->commit;
  if (const auto known = baselines_.find(AnchorName(commit, "")); known != baselines_.end())
    return known->second.level;
  const LevelPoint* point = PointOf(commit, commits);
  return point == nullptr ? std::nullopt : std::optional<double>(point->level);
}

// A record has no interval.
double Chain::NoiseOfRecord() const {
  return std::max<double>(least_size() / 2, points_.back().noise);
}

// Where the baseline's own commit has a point.
std::optional<double> Chain::LevelByRun(const NotedWorkload& workload, const Commits& commits,
                                        LevelPoint& next) const {
  const LevelPoint* point =
      PointOf(workload.stand_in.empty() ? workload.baseline : workload.stand_in, commits);
  if (point == nullptr) return std::nullopt;
  const LevelPoint& measured = *point;
  // The record has measured the same, which shows up a run that was disturbed.
  double doubt = 0;
  if (workload.recorded_ratio && workload.stored_limit == 0 && workload.stand_in.empty() &&
      !HasRecord(workload.baseline)) {
    const double start =
        LevelOfBase(workload, commits).value_or(baseline_level_ + SkippedChanges(workload));
    doubt = (start + std::log(*workload.recorded_ratio) - measured.level) / 3;
  }
  next.link_variance = std::max(Squared(measured.noise), Squared(doubt));
  return measured.level;
}

// What the records between the last baseline and the new one accepted.
// With `since_run`, only those that no run has measured.
double Chain::SkippedChanges(const NotedWorkload& workload, const Commits* since_run) const {
  double sum = 0;
  for (const AcceptedChange& change : workload.earlier_changes) {
    const std::string commit = ShortCommit(change.commit);
    const bool is_counted =
        HasRecord(commit) || (since_run != nullptr && PointOf(commit, *since_run) != nullptr) ||
        std::any_of(workload_->earlier_changes.begin(), workload_->earlier_changes.end(),
                    [&](const AcceptedChange& one) { return ShortCommit(one.commit) == commit; });
    sum = is_counted ? 0 : sum + std::log(change.ratio);
  }
  return sum;
}

// For a baseline that no run has measured.
double Chain::LevelByRecord(const NotedWorkload& workload, const Commits& commits,
                            LevelPoint& next) const {
  const LevelPoint& last = points_.back();
  const double noise = NoiseOfRecord();
  if (!workload.recorded_ratio) {
    next.link_variance = Squared(noise);
    return last.level;
  }
  const double ratio = std::log(*workload.recorded_ratio);
  if (workload.stored_limit > 0) {
    next.link_variance = Squared(std::log(workload.stored_limit) / kDeviationsIn99);
    return last.level + ratio;
  }
  next.link_variance = Squared(noise);
  // A stand-in has all that the line gained or lost since the base, and the recorded commit none.
  const bool is_recorded_commit = workload.stand_in.empty();
  if (!workload.base.empty()) {
    const double level =
        ratio + (is_recorded_commit ? LevelOfBase(workload, commits) : std::nullopt)
                    .value_or(last.level + SkippedChanges(workload, &commits));
    next.is_announced = IsChange(workload, level - baseline_level_);
    return level;
  }

  // A ratio to the last record may hold what the line had gained or lost by then.
  const double change = ratio + SkippedChanges(workload);
  const bool is_of_branch = commits.is_of_branch(workload.baseline);
  const double since_record = last.level - baseline_level_;
  const bool holds_that =
      std::abs(since_record) > least_size() && std::abs(change - since_record) < std::abs(change);
  const double level =
      (is_of_branch && !is_recorded_commit && !holds_that ? last.level : baseline_level_) + change;
  // The gate has then failed, which is why the record was made.
  next.is_announced =
      (is_of_branch || holds_that) && std::abs(level - baseline_level_) > least_size();
  return level;
}

}  // namespace peakgate
