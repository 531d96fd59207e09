#include "subjects/subject.h"

#include <algorithm>

#include "protocol/requests.h"
#include "subjects/worker_fault.h"

namespace peakgate {

std::size_t PairsForFreshProcesses(const Comparison& comparison, const LongerLook& look,
                                   std::size_t processes_in_a_pair) {
  if (look.at_old) return 0;
  const double fit = static_cast<double>(comparison.pairs.size()) +
                     look.time / std::max(comparison.pair_time, Seconds(1e-6));
  return std::min((kFreshProcesses - 1) / processes_in_a_pair + 1, static_cast<std::size_t>(fit));
}

const FileUse& Subject::TodaysUse() {
  if (!has_had_trial_) {
    *todays_files_ = TraceFreely(Today());
    has_had_trial_ = true;
  }
  return *todays_files_;
}

Observation Subject::MeasureLike(const StoredFigures& /*stored*/, double good_enough,
                                 const Budget& budget) {
  const Stopwatch stopwatch(RealClock());
  Observation best = MeasureAlone(Today(), budget).best;
  if (best.Ran() && best.amount > good_enough && budget.Allows(stopwatch.Elapsed())) {
    best.amount = std::min(best.amount, MeasureAlone(Today(), budget).best.amount);
  }
  return best;
}

FileUse Subject::TraceFreely(const Side& side) {
  // A record says what it takes for the workload to be unchanged.
  const auto length =
      GetVariable(kRecordingVariable) ? Trial::Length::kUsual : Trial::Length::kWarmUp;
  if (CanTrace()) {
    Tracer tracer;
    try {
      RunTrial(side, {&tracer, length});
      return tracer.Finish();
    } catch (const WorkerFault&) {
      // It may need what a tracer takes from it: io_uring, sudo, or ptrace itself.
    }
  }
  RunTrial(side, {nullptr, Trial::Length::kWarmUp});
  return {};
}

}  // namespace peakgate
