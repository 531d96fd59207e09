#include "subjects/gtest/turns.h"

#include <algorithm>
#include <optional>

#include "core/statistics/summary.h"

namespace peakgate {
namespace {

constexpr Seconds kPinnedSlice{0.0002};
// Waking several threads takes longer, and they need longer to fall into step.
constexpr Seconds kThreadedSlice{0.0005};
// A GPU switches contexts between turns, and each slice waits for its last kernel.
constexpr Seconds kDeviceSlice{0.004};
constexpr Seconds kLongestLeadIn{0.02};

// Tells whether a worker's first slice after the other side's turn is slower than it need be.
class ColdStarts {
 public:
  explicit ColdStarts(Worker& worker)
      : worker_(&worker), warm_(worker.ready().profile.time.count()) {}

  bool ShowsOne(const TurnPlan& plan) {
    constexpr double kHarmless = 1.04;
    const std::vector<double> run =
        worker_->Run({plan.slice, plan.TurnCost() < Seconds(0.002) ? 6 : 3});
    return run.front() > kHarmless * MedianOfSecondHalf(run) || StaysCold(run, plan);
  }

 private:
  static double MedianOfSecondHalf(const std::vector<double>& run) {
    return Median({run.begin() + std::ssize(run) / 2, run.end()});
  }

  // A large working set stays cold through a few slices, which shows against the time that the
  // worker takes alone. That is measured again first, since the whole machine may have slowed down.
  bool StaysCold(const std::vector<double>& run, const TurnPlan& plan) {
    constexpr double kHarmless = 1.5;
    if (worker_->ready().work.percentile > 0 || Quantile(run, 0) <= kHarmless * warm_) return false;
    if (measured_for_ != plan.slice.lead_in) {
      measured_for_ = plan.slice.lead_in;
      warm_ = worker_->Run({{CallsFor(kLongestLeadIn, plan.call_cost), plan.slice.calls}}).front();
    }
    return Quantile(run, 0) > kHarmless * warm_;
  }

  Worker* worker_;
  double warm_;
  std::optional<std::uint64_t> measured_for_;
};

bool SuffersEviction(ColdStarts& first, ColdStarts& second, const TurnPlan& plan) {
  // Heavy noise fakes a cold start in two trials of five, and a needless lead-in wastes most turns.
  const int trials = plan.TurnCost() < Seconds(0.002) ? 9 : 5;
  int first_suffered = 0;
  int second_suffered = 0;
  for (int trial = 1; trial <= trials; ++trial) {
    first_suffered += first.ShowsOne(plan) ? 1 : 0;
    second_suffered += second.ShowsOne(plan) ? 1 : 0;
    // Eviction shows every time and noise does not, so two clean trials on each side settle it.
    if (trial - std::max(first_suffered, second_suffered) >= 2) return false;
  }
  return true;
}

}  // namespace

TurnPlan PlanTurns(const Profile& old_side, const Profile& new_side, const DeclaredWork& work) {
  TurnPlan plan;
  plan.call_cost = std::max(old_side.cost, new_side.cost);
  plan.pinned = old_side.use.caller_only && new_side.use.caller_only;
  Seconds slice = plan.pinned ? kPinnedSlice : kThreadedSlice;
  if (old_side.on_device || new_side.on_device) slice = kDeviceSlice;
  plan.slice.calls = CallsFor(slice, plan.call_cost,
                              work.percentile > 0 ? std::optional(work.percentile) : std::nullopt);
  if (!work.cold_cache && plan.call_cost < (plan.pinned ? 1 : 5) * slice) {
    plan.slice.lead_in = CallsFor(slice / 3, plan.call_cost);
  }
  return plan;
}

void FitLeadIn(Worker& first, Worker& second, TurnPlan& plan) {
  if (first.ready().work.cold_cache) return;
  ColdStarts of_first(first);
  ColdStarts of_second(second);
  while (plan.TurnCost() < kLongestLeadIn) {
    const std::uint64_t longer = std::max<std::uint64_t>(1, plan.slice.lead_in * 4);
    if (plan.call_cost * longer > kLongestLeadIn || !SuffersEviction(of_first, of_second, plan))
      return;
    plan.slice.lead_in = longer;
    // With a long lead-in, a longer slice costs little more and is steadier.
    plan.slice.calls = std::max(plan.slice.calls, longer / 2);
  }
}

int TurnsFor(const TurnPlan& plan, Seconds duration) {
  // Three turns let a median drop one disturbed call. Slow calls average out their own noise.
  const int least = plan.TurnCost() < Seconds(0.25) ? 3 : 1;
  constexpr double kMostTurns = 5000;
  return std::max(least, static_cast<int>(std::min(duration / plan.TurnCost(), kMostTurns)));
}

void CatchUp(Worker& first, Worker& second) {
  Worker& behind = first.calls() < second.calls() ? first : second;
  const std::uint64_t lag = std::max(first.calls(), second.calls()) - behind.calls();
  if (lag > 0 && behind.ready().profile.cost * lag < kLongestLeadIn) behind.Run({{.calls = lag}});
}

std::vector<double> OwnTimesOf(const std::vector<Turn>& turns) {
  std::vector<double> times;
  std::vector<double> waits;
  std::vector<double> work;
  for (const Turn& turn : turns) {
    times.push_back(turn.whole_seconds);
    waits.push_back(turn.wait);
    work.push_back(turn.work);
  }
  // One thread's wait need not hold up the others, so it explains no more than a turn's excess, and
  // none that more work explains. The wait that every turn has may be for the workload's own
  // threads.
  const double quiet = Quantile(times, 0.25);
  const double usual_wait = Quantile(waits, 0.25);
  const double usual_work = Median(work);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double least = quiet * (usual_work > 0 ? std::max(work[i] / usual_work, 1.0) : 1);
    times[i] = std::max(times[i] - std::max(waits[i] - usual_wait, 0.0), std::min(times[i], least));
  }
  return times;
}

PairTimes TakeTurns(Worker& old_side, Worker& new_side, const TurnPlan& plan, int turns,
                    std::mt19937& random) {
  PairTimes times;
  bool old_first = false;
  for (int turn = 0; turn < turns; ++turn) {
    // Each random order is followed by its mirror, which cancels a steady drift.
    old_first = turn % 2 == 0 ? random() % 2 == 0 : !old_first;
    Order order{plan.slice};
    // Or a stall whose period divides the turn could fall into the lead-in every time.
    if (order.slice.lead_in > 0 && random() % 3 == 0) ++order.slice.lead_in;
    for (const bool is_old : {old_first, !old_first}) {
      Worker& worker = is_old ? old_side : new_side;
      const double seconds = worker.Run(order).front();
      times.Add(is_old, seconds, worker.turn(0));
    }
  }
  return times;
}

std::vector<double> RunAlone(Worker& worker, const TurnPlan& plan, Seconds duration) {
  return worker.Run({plan.slice, TurnsFor(plan, duration)});
}

void AddRunAlone(Worker& worker, bool is_old, const TurnPlan& plan, Seconds duration,
                 PairTimes& times) {
  const int turns = TurnsFor(plan, duration);
  // A GPU's clocks are read between orders.
  const int repeats = worker.ready().profile.on_device ? 1 : turns;
  for (int turn = 0; turn < turns; turn += repeats) {
    const std::vector<double> samples = worker.Run({plan.slice, repeats});
    for (std::size_t i = 0; i < samples.size(); ++i) times.Add(is_old, samples[i], worker.turn(i));
  }
}

}  // namespace peakgate
