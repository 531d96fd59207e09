#include "gate/limits/benchmark_peak.h"

#include <sched.h>

#include <algorithm>
#include <cmath>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "gate/limits/peak_evidence.h"
#include "gate/limits/peak_share.h"
#include "gate/limits/roofs.h"
#include "gate/limits/rounds.h"
#include "machine/cpu/facts.h"
#include "subjects/google_benchmark/first_run.h"
#include "subjects/google_benchmark/pairing.h"

namespace peakgate::gbench {
namespace {

// Takes turns between the probes and whole runs. Each round sets the best of one against the best
// of the other.
class PeakTurns {
 public:
  PeakTurns(Runner& runner, const Execution& first, const std::vector<RoofSource>& roofs)
      : runner_(&runner),
        first_(&first),
        roofs_(&roofs),
        plan_(PlanAfter(first, kShortRound.count())),
        probe_time_(std::clamp(std::max(plan_.min_seconds, QuietSeconds(first)), 0.001, 0.025)),
        peaks_(roofs.size()) {}

  void RunRound(Seconds length) {
    const Stopwatch stopwatch(RealClock());
    for (std::vector<double>& peaks : peaks_) peaks.push_back(0);
    times_.push_back(INFINITY);
    RaiseByProbing();
    do {
      const Execution run = RunLike(*first_, *runner_, Role::kNew, plan_);
      if (!run.benchmark.Ran()) {
        throw Error("A later run stopped: {}",
                    run.benchmark.error.value_or(run.benchmark.skip.value_or("")));
      }
      times_.back() = std::min(times_.back(), SecondsAsSeenOutside(run));
      RaiseByProbing();
    } while (stopwatch.Elapsed() < length);
    double least = 0;
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
      least = std::max(least, (*roofs_)[i].work / peaks_[i].back());
    }
    log_shares_.push_back(std::log(least / times_.back()));
  }

  // Against the best that a probe ever did, so that a disturbed probe cannot cause it.
  bool Implausible() const {
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
      const double most = kMostPlausibleShare * (*roofs_)[i].headroom * Quantile(peaks_[i], 1);
      if ((*roofs_)[i].work / seconds() > most) return true;
    }
    return false;
  }

  double seconds() const { return Median(times_); }
  PeakShare Summary(Decision decision) const {
    PeakShare summary{decision, Implausible(), log_shares_.size(), RatioInterval(log_shares_),
                      Seconds(seconds())};
    double longest = 0;
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
      const double least_time = (*roofs_)[i].work / summary.peaks.emplace_back(Median(peaks_[i]));
      if (least_time > longest) summary.lowest_roof = i;
      longest = std::max(longest, least_time);
    }
    return summary;
  }
  const std::vector<double>& log_shares() const { return log_shares_; }

 private:
  static double SecondsAsSeenOutside(const Execution& run) {
    return TimerOf(run.benchmark.name) == Timer::kProcessCpu ? QuietSeconds(run, Timer::kReal)
                                                             : QuietSeconds(run);
  }

  void RaiseByProbing() {
    for (int turn = 0; turn < 3; ++turn) {
      for (std::size_t i = 0; i < peaks_.size(); ++i) {
        peaks_[i].back() = std::max(peaks_[i].back(), (*roofs_)[i].probe->Run(probe_time_));
      }
    }
  }

  Runner* runner_;
  const Execution* first_;
  const std::vector<RoofSource>* roofs_;
  RunPlan plan_;
  Seconds probe_time_;
  std::vector<double> times_;
  std::vector<std::vector<double>> peaks_;
  std::vector<double> log_shares_;
};

std::vector<RoofSource> RoofsOf(const Assertion& assertion, const PeakCheck& check,
                                const Benchmark& benchmark, int cores) {
  const HardwareSpec spec = SpecFor(assertion.project.settings, assertion.ForRules());
  Description description{.level = check.level};
  std::vector<RoofSource> roofs;
  if (check.precision) {
    description.flops = FlopsOf(benchmark, check.counter);
    description.precision = *check.precision;
    roofs.push_back(ComputeRoof(description, cores, spec));
  }
  if (check.kind != "PEAK_FLOPS") {
    description.bytes = BytesOf(benchmark);
    description.working_set_bytes = *description.bytes * benchmark.threads;
    roofs.push_back(BandwidthRoof(description, cores, spec));
  }
  return roofs;
}

}  // namespace

void GatherPeak(Assertion& assertion, Runner& runner, const PeakCheck& check) {
  std::optional<Observation>& today = assertion.evidence.today;
  const double required = RequiredShare(assertion, check.share);
  const Budget budget = assertion.StartBudget();
  const Execution first = RunFirst(runner, Role::kNew);
  if (!first.benchmark.Ran()) {
    today = ObservationOf(first.benchmark);
    return;
  }
  // It takes two rows to tell a rate from a plain counter.
  const Benchmark counted =
      RunLike(first, runner, Role::kNew, {PlanAfter(first, 0).min_seconds, 2}).benchmark;
  if (!counted.Ran()) {
    today = ObservationOf(counted);
    return;
  }
  // No fewer than were recorded, or a lost thread would lower the peak along with the speed.
  int cores = CoresSeen(first);
  if (const std::optional<Baseline> baseline =
          FindRecorded(assertion.project, assertion.name.test)) {
    cores = std::max(cores, RecordedCores(assertion.project, *baseline->record));
  }
  cores = std::min(cores, HostMachine().usable_cores);
  const std::vector<RoofSource> roofs = RoofsOf(assertion, check, counted, cores);

  PeakTurns turns(runner, first, roofs);
  // So that the probe and the program see the same core's clock.
  std::optional<ScopedAffinity> one_cpu;
  if (cores == 1 && IsOneBusyThread(first)) one_cpu.emplace(CpuList{::sched_getcpu()});
  const Round round = [&](Seconds length) {
    turns.RunRound(length);
    return std::log(required) - turns.log_shares().back();
  };
  const Decision decision = RunRounds(round, Seconds(first.use.wall_seconds), budget).decision;
  if (turns.log_shares().empty()) round(kShortRound);
  for (int i = 0; i < 4 && turns.Implausible() && budget.Allows(kLongRound); ++i) round(kLongRound);

  assertion.evidence.limit =
      EvidenceOfPeak(roofs, turns.Summary(decision), required, cores, budget);
}

}  // namespace peakgate::gbench
