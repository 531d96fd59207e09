#pragma once

#include <map>
#include <memory>
#include "subjects/command/command_runner.h"
#include "subjects/subject.h"

namespace peakgate {

// Any program or script, timed as a whole, or judged by the rate that it prints or by its memory.
class CommandSubject final : public Subject {
 public:
  // The project must outlive it. Throws Error for a bad pattern.
  CommandSubject(const Project& project, Command today, std::optional<Metric> counted = {});

  // One whole run, which is also its warm-up.
  std::uint64_t RunTrial(const Side& side, const Trial& trial) override;
  Observation Observe(const Budget& budget) override;
  DeclaredWork Work(const Budget& budget) override;
  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  void Step(Stepper& stepper) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;
  std::pair<WorkCounts, WorkCounts> CountWork(const Side& old_side, const Budget& budget) override;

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
