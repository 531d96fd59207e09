#include "gate/limits/benchmark_peak.h"

#include <sched.h>

#include <algorithm>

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

// Over all repetitions but the first of several, which may hold the first call.
double MeanSecondsAsSeenOutside(const Execution& run) {
  Timer timer = IsOneBusyThread(run) ? Timer::kCpu : WholeRunTimer(run.benchmark);
  if (timer == Timer::kProcessCpu) timer = Timer::kReal;
  std::vector<Repetition> rows = RowsOf(run.benchmark);
  if (rows.size() > 1) rows.erase(rows.begin());
  double seconds = 0;
  for (const Repetition& row : rows) seconds += SecondsOf(run.benchmark, row, timer);
  return std::max(seconds / static_cast<double>(rows.size()), 1e-18);
}

// Each turn is a whole run.
PeakEntrant EntrantOf(Runner& runner, const Execution& first) {
  const RunPlan plan = PlanAfter(first, kShortRound.count());
  return {.take_turn =
              [&runner, &first, plan] {
                const Execution run = RunLike(first, runner, Role::kNew, plan);
                if (!run.benchmark.Ran()) {
                  throw Error("A later run stopped: {}",
                              run.benchmark.error.value_or(run.benchmark.skip.value_or("")));
                }
                const double seconds = MeanSecondsAsSeenOutside(run);
                return CallTime{seconds, seconds};
              },
          .in_its_place = [](const auto& probe) { probe(); },
          .turn = Seconds(first.use.wall_seconds),
          .timed = Seconds(std::max(kShortRound.count(), QuietSeconds(first))),
          .is_one_thread = IsOneBusyThread(first)};
}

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

  // So that the probe and the program see the same core's clock.
  std::optional<ScopedAffinity> one_cpu;
  if (cores == 1 && IsOneBusyThread(first)) one_cpu.emplace(CpuList{::sched_getcpu()});
  assertion.evidence.limit =
      MeasureAgainst(roofs, EntrantOf(runner, first), required, cores, budget);
}

}  // namespace peakgate::gbench
