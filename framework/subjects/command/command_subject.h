#pragma once

#include <map>
#include <memory>
#include "subjects/command/command_runner.h"
#include "subjects/subject.h"

namespace peakgate {

// Any program or script, timed as a whole or judged by the rate that it prints.
class CommandSubject final : public Subject {
 public:
  // The project must outlive it. Throws Error for a bad pattern.
  CommandSubject(const Project& project, Command today);

  const MetricDescriptor& metric() const override {
    return setting_.rate ? kRateMetric : kTimeMetric;
  }

  Side Today() const override {
    return {.name = "new", .command = setting_.today, .files = todays_files()};
  }
  // One whole run, which is also its warm-up.
  std::uint64_t RunTrial(const Side& side, const Trial& trial) override;
  Observation Observe(const Budget& budget) override;
  DeclaredWork Work(const Budget& budget) override;
  SoloRuns MeasureForRecord(bool may_restart, const Budget& budget) override;
  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;

  bool NeedsControl() const override { return setting_.longest_run < Seconds(2); }
  void LimitTo(const std::function<Seconds()>& time_left) override {
    setting_.time_left = time_left;
  }
  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;
  std::pair<WorkCounts, WorkCounts> CountWork(const Side& old_side, const Budget& budget) override;

  // Without its libraries until it has been observed.
  ProgramState Inspect() const;
  // Observes it, and sets the budget where none is set and a verdict takes longer than the usual
  // one allows.
  void AllowForLongRuns(Settings& settings);

 private:
  struct KnownSide {
    std::optional<Observation> seen;  // in its warm-up
    std::vector<CommandRun> runs;     // that were timed, without their output
  };

  KnownSide& Known(const Side& side);
  Observation WarmUp(const Side& side);

  CommandSetting setting_;

  std::map<std::string, KnownSide> known_;
  std::optional<double> untraced_amount_;  // of today's side
};

}  // namespace peakgate
