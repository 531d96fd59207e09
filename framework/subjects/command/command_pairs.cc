#include "subjects/command/command_pairs.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include "base/averages.h"

namespace peakgate {
namespace {

// What one side's timed runs have shown.
struct Tally {
  std::vector<double> amounts;
  std::vector<double> loads;
  std::vector<double> times;
  std::string left_running;

  void Add(const CommandRunner::Run& run) {
    amounts.push_back(run.amount);
    loads.push_back(run.totals.cpu / run.totals.wall);
    times.push_back(run.totals.wall.count());
    if (!run.totals.left_running.empty()) left_running = run.totals.left_running;
  }

  void Update(Observation& seen) const {
    seen.amount = Median(amounts);
    seen.run_time = Seconds(Median(times));
    if (!left_running.empty()) seen.left_running = left_running;
    // Noise only lowers a load.
    seen.use = CoreUseOf({.wall = Seconds(1), .cpu = Seconds(Quantile(loads, 0.75))});
  }
};

class CommandPairs final : public PairSource {
 public:
  CommandPairs(const MetricDescriptor& metric, CommandSide old_side, CommandSide new_side,
               bool old_first)
      : metric_(&metric),
        old_(std::move(old_side)),
        new_(std::move(new_side)),
        old_first_(old_first) {}

  bool Begin(Comparison& comparison) override {
    comparison.schedule = Schedule::kWholeRuns;
    comparison.old_side = old_.warm_up();
    comparison.new_side = new_.warm_up();
    return comparison.old_side.Ran() && comparison.new_side.Ran();
  }

  bool Add(Comparison& comparison) override {
    constexpr Seconds kShortestPair{0.03};
    constexpr std::size_t kMostRuns = 16;
    std::vector<double> log_ratios;
    double old_sum = 0;
    double new_sum = 0;
    for (Seconds spent{}; spent < kShortestPair && log_ratios.size() < kMostRuns;) {
      old_first_ = !old_first_;
      CommandRunner::Run before = (old_first_ ? old_ : new_).measure();
      CommandRunner::Run after = (old_first_ ? new_ : old_).measure();
      if (!old_first_) std::swap(before, after);
      if (after.was_at_once) comparison.schedule = Schedule::kAtOnceOnOneCpu;
      old_runs_.Add(before);
      new_runs_.Add(after);
      for (const CommandRunner::Run* run : {&before, &after}) {
        for (const auto& [name, figure] : run->figures) {
          if (!figure.doubt.empty()) comparison.warning = figure.doubt;
        }
      }
      log_ratios.push_back(std::log(metric_->Ratio(before.amount, after.amount)));
      old_sum += before.amount * before.quiet_share;
      new_sum += after.amount * after.quiet_share;
      spent += before.totals.wall + after.totals.wall;
    }
    comparison.pairs.push_back({Median(log_ratios), std::log(metric_->Ratio(old_sum, new_sum))});
    old_runs_.Update(comparison.old_side);
    new_runs_.Update(comparison.new_side);
    comparison.old_quiet_amount = Quantile(old_runs_.amounts, 0.25);
    return true;
  }

  // Each run is whole, and a process of its own.
  std::size_t LookLonger(const LongerLook& look, Comparison& comparison) override {
    return PairsForFreshProcesses(comparison, look,
                                  new_runs_.amounts.size() / comparison.pairs.size());
  }

 private:
  const MetricDescriptor* metric_;
  CommandSide old_;
  CommandSide new_;
  bool old_first_;
  Tally old_runs_;
  Tally new_runs_;
};

}  // namespace

std::unique_ptr<PairSource> MakeCommandPairs(CommandSide old_side, CommandSide new_side,
                                             bool old_first, const MetricDescriptor& metric) {
  return std::make_unique<CommandPairs>(metric, std::move(old_side), std::move(new_side),
                                        old_first);
}

}  // namespace peakgate
