#include "subjects/gtest/metric_subject.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include "base/averages.h"
#include "core/statistics/summary.h"

namespace peakgate {
namespace {

class MetricPairs final : public PairSource {
 public:
  MetricPairs(MetricSubject& subject, std::pair<Side, Side> sides)
      : subject_(&subject), sides_(std::move(sides)) {}

  bool Begin(Comparison& comparison) override {
    comparison.schedule = Schedule::kCounted;
    return true;
  }

  bool Add(Comparison& comparison) override {
    // Where a block lies changes what the allocator and memcpy do, so both sides get the same
    // places.
    const auto layout = static_cast<std::uint32_t>(random_()) | 1U;
    Observation& before = comparison.old_side;
    Observation& after = comparison.new_side;
    const bool simulated = subject_->Simulates();
    old_first_ = !old_first_;
    if (old_first_) before = subject_->Measure(sides_.first, layout);
    after = subject_->Measure(sides_.second, layout);
    if (!old_first_) before = subject_->Measure(sides_.first, layout);
    if (!before.Ran() || !after.Ran()) return false;
    // The CPU and Valgrind do not count alike, so all are taken again with the one that is left.
    if (subject_->Simulates() != simulated) {
      comparison.pairs.clear();
      old_amounts_.clear();
      new_amounts_.clear();
      return true;
    }
    const double value = std::log(subject_->metric().Ratio(before.amount, after.amount));
    comparison.pairs.push_back({value, value});
    old_amounts_.push_back(before.amount);
    new_amounts_.push_back(after.amount);
    before.amount = Median(old_amounts_);
    after.amount = Median(new_amounts_);
    return comparison.same_work = before.work == after.work;
  }

 private:
  MetricSubject* subject_;
  std::pair<Side, Side> sides_;
  std::mt19937 random_{std::random_device{}()};
  bool old_first_ = random_() % 2 == 0;
  std::vector<double> old_amounts_;
  std::vector<double> new_amounts_;
};

}  // namespace

MetricSubject::MetricSubject(const Project& project, WorkerPlan plan, DeclaredWork work,
                             Metric metric, Seconds call)
    : WorkerSubject(project, std::move(plan), std::move(work), {.time = call, .cost = call},
                    Schedule::kCounted, DescriptorOf(metric)),
      metric_(metric) {}

Observation MetricSubject::SeenIn(const Counted& counted) {
  Observation seen = counted.seen;
  if (!counted.counts.why_not.empty()) {
    seen.skip = fmt::format("its {} cannot be counted: {}", metric().name, counted.counts.why_not);
    seen.is_uncountable = !counted.counts.lacks_hardware;
  }
  seen.amount = (counted.counts.*metric().counted).value_or(0);
  seen.per = metric().per;
  if (calls_ == 0) calls_ = counted.counts.calls;
  return seen;
}

Observation MetricSubject::Measure(const Side& side, std::uint32_t layout) {
  return SeenIn(Count(side, {.metric = metric_, .calls = calls_, .layout = layout}));
}

Observation MetricSubject::Observe(const Budget& /*budget*/) {
  if (!today_) today_ = Measure(Today());
  return *today_;
}

SoloRuns MetricSubject::MeasureAlone(const Side& side, const Budget& budget) {
  const std::size_t wanted = metric().exact ? 2 : 7;
  SoloRuns runs;
  std::vector<double> amounts;
  std::vector<double> logs;
  for (Seconds took{}; amounts.size() < wanted && (amounts.empty() || budget.Allows(took));) {
    const Stopwatch stopwatch(RealClock());
    runs.best = Measure(side);
    if (!runs.best.Ran()) return runs;
    amounts.push_back(runs.best.amount);
    logs.push_back(std::log(runs.best.amount + metric().slack));
    took = stopwatch.Elapsed();
  }
  runs.best.amount = Quantile(amounts, 0);
  runs.figures = {.work = runs.best.work,
                  .amount = Median(amounts),
                  .spread = StandardDeviation(logs),
                  .processes = static_cast<int>(amounts.size()),
                  .cores = 1,
                  .calls = calls_};
  return runs;
}

Observation MetricSubject::MeasureLike(const StoredFigures& stored, double /*good_enough*/,
                                       const Budget& budget) {
  calls_ = stored.calls;
  return MeasureAlone(Today(), budget).best;
}

std::unique_ptr<PairSource> MetricSubject::StartPairs(const Side& old_side, const Side& new_side,
                                                      const PairOptions& /*options*/) {
  std::pair sides(old_side, new_side);
  MakeAlike(sides.first, sides.second);
  return std::make_unique<MetricPairs>(*this, std::move(sides));
}

TracedRun MetricSubject::TraceSide(const Side& side, Seconds duration, Seconds /*call*/) {
  if (metric_ == Metric::kFirstCallTime) return TraceFirstCall(side, duration);
  const Counted counted = Count(side, {.metric = metric_, .calls = calls_, .traces = true});
  return {SeenIn(counted), counted.trace};
}

}  // namespace peakgate
