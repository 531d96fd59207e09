#pragma once

#include <optional>
#include "subjects/gtest/worker_subject.h"

namespace peakgate {

// One metric of a GoogleTest workload. Each amount comes from a fresh worker. Where the metric
// cannot be counted, an Observation's `skip` says why.
class MetricSubject final : public WorkerSubject {
 public:
  // The project must outlive it. `call` is the time of one, as far as it is known.
  MetricSubject(const Project& project, WorkerPlan plan, DeclaredWork work, Metric metric,
                Seconds call);

  Observation Observe(const Budget& budget) override;

  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;

  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;
  std::pair<WorkCounts, WorkCounts> CountWork(const Side& /*old_side*/,
                                              const Budget& /*budget*/) override {
    return {};
  }

  // One more worker of the side.
  Observation Measure(const Side& side, std::uint32_t layout = 1);

 private:
  Observation SeenIn(const Counted& counted);

  Metric metric_;
  int calls_ = 0;  // the same for all, once a worker has chosen
  std::optional<Observation> today_;
};

}  // namespace peakgate
