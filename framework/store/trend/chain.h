#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/statistics/shifts.h"
#include "store/trend/note.h"

namespace peakgate {

// Joins one workload's ratios, which are to changing baselines, into one series of levels.
class Chain {
 public:
  // A new baseline that moved the level, or with which more than the code changed.
  struct Link {
    std::size_t point = 0;  // the first that is compared with it
    const NotedWorkload* workload = nullptr;
  };

  struct Place {
    std::uint32_t position = 0;       // of the commit; it never falls
    bool has_other_hardware = false;  // than the job's run before
  };

  // What the chain must know of the commits.
  struct Commits {
    // Of those that have a point in some chain.
    std::function<std::optional<std::uint32_t>(const std::string&)> position_of;
    // Of the last such commit up to one of the line.
    std::function<std::optional<std::uint32_t>(const std::string&)> position_up_to;
    std::function<bool(const std::string&)> is_of_branch;
    double deviations = 0;  // see DeviationsBeyondNoise
  };

  // The workload must outlive the chain.
  void Add(const NotedWorkload& workload, const NotedRatio& noted, const Place& place,
           const Commits& commits);
  // Forgets the points from there on.
  void CutAt(std::uint32_t position);

  const std::vector<LevelPoint>& points() const { return points_; }
  const std::vector<std::uint32_t>& positions() const { return positions_; }
  const std::vector<Link>& links() const { return links_; }
  const NotedWorkload& workload() const { return *workload_; }
  // The least change that counts, as a logarithm.
  double least_size() const;

 private:
  struct Anchor {
    double level = 0;
    std::uint32_t position = 0;  // at which it became a baseline
    const NotedWorkload* workload = nullptr;
  };

  // Sets the new baseline's level, and gives `next` the error of that.
  void TurnTo(const NotedWorkload& workload, double ratio, std::uint32_t position,
              const Commits& commits, LevelPoint& next);
  std::optional<double> LevelByRun(const NotedWorkload& workload, const Commits& commits,
                                   LevelPoint& next) const;
  std::optional<double> LevelOfBase(const NotedWorkload& workload, const Commits& commits) const;
  bool IsChange(const NotedWorkload& workload, double since_record) const;
  std::optional<double> LevelBefore(const NotedWorkload& workload, const Commits& commits) const;
  const LevelPoint* PointOf(const std::string& commit, const Commits& commits) const;
  double NoiseOfRecord() const;
  bool HasRecord(const std::string& commit) const;
  double LevelByRecord(const NotedWorkload& workload, const Commits& commits,
                       LevelPoint& next) const;
  double SkippedChanges(const NotedWorkload& workload, const Commits* since_run = nullptr) const;
  NotedRatio WithoutHiddenSlowdown(NotedRatio ratio);

  std::vector<LevelPoint> points_;
  std::vector<std::uint32_t> positions_;
  std::vector<Link> links_;
  std::map<std::string, Anchor> baselines_;  // by their short commit and their stand-in
  const NotedWorkload* workload_ = nullptr;  // of the last point
  double baseline_level_ = 0;
  NotedRatio last_ratio_;
  float gain_left_out_ = 0;
};

}  // namespace peakgate
