#include "subjects/gtest/longer_look.h"

#include <algorithm>
#include <cmath>

#include "base/averages.h"

namespace peakgate {

LongRun RunLong(Worker& worker, const TurnPlan& plan, const LongerLook& look, Clock& clock) {
  constexpr Seconds kBatch{0.02};
  const Slice slice{.calls = plan.slice.calls};
  const Seconds call = worker.ready().profile.cost;
  const Seconds turn = call * slice.calls;
  const std::uint64_t wanted = std::max(kLongRunCalls, CallsFor(kLongRun, call));
  const Stopwatch stopwatch(clock);
  LongRun run;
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
  run.has_stalls = std::log(Mean(times) / Median(times)) > look.room;
  run.has_grown = std::log(Median({times.end() - quarter, times.end()}) /
                           Median({times.begin(), times.begin() + quarter})) > look.room;
  return run;
}

double FindOddProcess(Worker& aged, const std::function<std::unique_ptr<Worker>()>& start,
                      std::size_t count, const TurnPlan& plan, const LongerLook& look, Clock& clock,
                      std::mt19937& random) {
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
    const std::unique_ptr<Worker> fresh = start();
    double value = 0;
    // Noise seldom lasts through all three. By the mean, since only some of its calls may be slow.
    for (const int turns : {first_turns, 3 * first_turns, 9 * first_turns}) {
      const PairTimes times = TakeTurns(aged, *fresh, plan, turns, random);
      value = std::log(Mean(OwnTimesOf(times.new_turns)) / Mean(OwnTimesOf(times.old_turns)));
      if (!is_odd(value) || stopwatch.Elapsed() > look.time) break;
    }
    if (is_odd(value)) return value;
    process = one.Elapsed();
  }
  return 0;
}

}  // namespace peakgate
