#include "subjects/gtest/live_subject.h"

#include <algorithm>
#include "subjects/gtest/quiet_figure.h"

namespace peakgate {

LiveSubject::LiveSubject(const Project& project, const WorkerPlan& plan, TestProgram& program,
                         RemoteWorkload& workload)
    : WorkerSubject(project, plan, WorkOf(workload.description()), {}, Schedule::kTurns),
      program_(&program),
      workload_(&workload),
      devices_(plan.devices),
      may_replay_(project.settings.replay) {}

Observation LiveSubject::Observe(const Budget& budget) {
  if (!workload_->profile()) workload_->WarmUp(budget);
  return WorkerSubject::Observe(budget);
}

SoloRuns LiveSubject::MeasureAlone(const Side& side, const Budget& budget) {
  if (!IsToday(side) || (may_replay_ && WhyNoProcesses().empty()))
    return WorkerSubject::MeasureAlone(side, budget);
  Observation seen = Observe(budget);
  seen.amount = BestQuietFigure(*workload_, profile(), Seconds::max(), budget).count();
  seen.libraries = program_->Inspect().libraries;
  return {{.work = seen.work, .amount = seen.amount, .processes = 1, .cores = seen.use.cores},
          seen};
}

Observation LiveSubject::MeasureLike(const StoredFigures& stored, double good_enough,
                                     const Budget& budget) {
  Observation seen = Observe(budget);
  seen.amount = BestQuietFigure(*workload_, profile(), Seconds(good_enough), budget).count();
  // The record's figure came from fresh workers, whose heap is tidier than the test process's.
  if (seen.amount > good_enough && stored.processes > 1 && WhyNoProcesses().empty()) {
    seen.amount =
        std::min(seen.amount, WorkerSubject::MeasureLike(stored, good_enough, budget).amount);
  }
  return seen;
}

std::optional<double> LiveSubject::OwnAmountIfFarFrom(double amount, const Budget& budget) {
  constexpr double kSeveral = 4;
  constexpr double kNegligibleSeconds = 5e-9;
  const auto is_far_above = [&](double a, double b) {
    return a > kSeveral * b + kNegligibleSeconds;
  };
  double own = profile().time.count();
  // A percentile may rightly lie far from the mean.
  if (Work(budget).percentile > 0) return std::nullopt;
  if (!is_far_above(own, amount) && !is_far_above(amount, own)) return std::nullopt;
  // Where its blocks lie decides whether glibc gives memory back after each call.
  workload_->SettleHeap();
  // Noise only slows, so the slower one is measured again.
  own = BestQuietFigure(*workload_, profile(), Seconds(kSeveral * amount), budget).count();
  if (is_far_above(own, amount) ||
      (is_far_above(amount, own) && is_far_above(MeasureAlone(Today(), budget).best.amount, own)))
    return own;
  return std::nullopt;
}

std::string LiveSubject::WhyNoProcesses() {
  for (const Device* device : program_->GpusOfTest()) {
    if (!device->exclusive()) continue;
    return "the GPU allows only one process, and the comparison that ran before the test did not "
           "reach this workload";
  }
  if (program_->CopiesThatFit(devices_) > 0) return "";
  return "a second copy of the set-up does not fit in memory";
}

bool LiveSubject::ReplayMore() {
  if (!RunMoreOfTheTest()) return false;
  ForgetTrial();
  return true;
}

Schedule LiveSubject::ScheduleOfPairs() {
  return program_->CopiesThatFit(devices_) < 2 ? Schedule::kOneAtATime : Schedule::kTurns;
}

}  // namespace peakgate
