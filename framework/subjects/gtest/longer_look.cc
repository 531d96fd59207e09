#include "subjects/gtest/longer_look.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "base/averages.h"

namespace peakgate {
namespace {

// The logarithm of what they add to the median turn. A spell in which the machine was fast must not
// make up for turns that stand out.
double StallsOf(const std::vector<double>& times) {
  constexpr double kStandsOut = 1.2;
  const double median = Median(times);
  std::vector<double> flattened = times;
  for (double& time : flattened) time = time > kStandsOut * median ? time : median;
  return std::log(std::max(Mean(times), Mean(flattened)) / median);
}

LookOutcome RunLong(Worker& worker, const TurnPlan& plan, const LongerLook& look, Clock& clock) {
  constexpr Seconds kBatch{0.02};
  const Slice slice{.calls = plan.slice.calls};
  const Profile& profile = worker.ready().profile;
  const Seconds turn = profile.cost * slice.calls;
  // Of timed calls, so that a long Reset does not use it up.
  const std::uint64_t wanted = std::max(kLongRunCalls, CallsFor(kLongRun, profile.time));
  const Stopwatch stopwatch(clock);
  LookOutcome run{plan};
  if (worker.ready().work.percentile > 0) return run;
  std::vector<Turn> turns;
  while (run.calls < wanted && stopwatch.Elapsed() + turn < look.time) {
    const std::uint64_t repeats =
        std::min(CallsFor(kBatch, turn), (wanted - run.calls - 1) / slice.calls + 1);
    // The first calls fault in a heap that was just settled.
    const Slice warm{.lead_in = turns.empty() ? plan.slice.lead_in : 0, .calls = 1};
    if (warm.lead_in > 0) worker.Run({warm});
    worker.Run({slice, static_cast<int>(repeats)});
    for (std::size_t i = 0; i < repeats; ++i) turns.push_back(worker.turn(i));
    run.calls += repeats * slice.calls;
  }
  if (turns.size() < 4) return run;
  const std::vector<double> times = OwnTimesOf(turns);
  const std::ptrdiff_t quarter = std::ssize(times) / 4;
  run.has_stalls = StallsOf(times) > look.room;
  run.has_grown = std::log(Median({times.end() - quarter, times.end()}) /
                           Median({times.begin(), times.begin() + quarter})) > look.room;
  return run;
}

// Sets fresh processes against `known` until one clearly differs. Returns the logarithm of its time
// over the known one's, or 0.
double FindOddProcess(Worker& known, std::size_t count, const LookPlan& of, Clock& clock,
                      std::mt19937& random) {
  const LongerLook& look = of.look;
  const TurnPlan& plan = *of.turns;
  // Healthy processes differ by a few percent, from where their memory lies.
  constexpr double kLeastOddness = 0.1;
  const auto is_odd = [&](double value) {
    return std::abs(value) > std::max(kLeastOddness, look.room);
  };
  const Stopwatch stopwatch(clock);
  const int first_turns = plan.TurnCost() < look.time / 200 ? 3 : 1;
  Seconds process = 3 * plan.TurnCost();
  for (std::size_t i = 0; i < count && stopwatch.Elapsed() + process < look.time; ++i) {
    const Stopwatch one(clock);
    const std::unique_ptr<Worker> fresh = of.start(of.cpu);
    double value = 0;
    // Noise seldom lasts through all three. By the mean, since only some of its calls may be slow.
    for (const int turns : {first_turns, 3 * first_turns, 9 * first_turns}) {
      const PairTimes times = TakeTurns(known, *fresh, plan, turns, random);
      value = std::log(Mean(OwnTimesOf(times.new_turns)) / Mean(OwnTimesOf(times.old_turns)));
      if (!is_odd(value) || stopwatch.Elapsed() > look.time) break;
    }
    if (is_odd(value)) return value;
    process = one.Elapsed();
  }
  return 0;
}

}  // namespace

LookOutcome LookAtSide(const LookPlan& plan, Clock& clock, std::mt19937& random) {
  const bool compares = plan.may_run_twice && plan.turns;
  std::size_t others = compares ? plan.processes - 1 : 0;
  const bool overlaps = plan.spare_cpu && others > 2;
  const std::unique_ptr<Worker> aged = plan.start(overlaps ? plan.spare_cpu : plan.cpu);
  const Ready& ready = aged->ready();
  const TurnPlan turns = plan.turns.value_or(PlanTurns(ready.profile, ready.profile, ready.work));
  std::future<LookOutcome> long_run =
      std::async(overlaps ? std::launch::async : std::launch::deferred,
                 [&] { return RunLong(*aged, turns, plan.look, clock); });
  double odd = 0;
  if (overlaps) {
    odd = FindOddProcess(*plan.start(plan.cpu), others - 2, plan, clock, random);
    others = 1;
  }
  LookOutcome outcome = long_run.get();
  if (!compares) return outcome;

  if (overlaps) aged->Run({.repeats = 0, .cpu = plan.cpu});
  if (outcome.has_grown) others = std::max<std::size_t>(others, 1);
  const double over_aged = FindOddProcess(*aged, others, plan, clock, random);
  // The machine's own changes of speed look like growth, unless a fresh process is faster too.
  outcome.has_grown &= over_aged < 0;
  outcome.has_odd_process = !outcome.has_grown && (odd != 0 || over_aged != 0);
  return outcome;
}

}  // namespace peakgate
