#include "gate/limits/timing.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/statistics/summary.h"
#include "gate/limits/rounds.h"

namespace peakgate {
namespace {

Seconds LeastSamplingTime(const LiveWorkload& workload, const Profile& profile) {
  return profile.cost * CallsFor(Seconds(0), profile.cost, PercentileOf(workload.description()));
}

// The rounds' values are log(figure / reference), or its negative where `sign` is -1.
Judged JudgedFrom(Rounds rounds, double reference, double sign) {
  if (rounds.values.empty()) return {};
  for (double& value : rounds.values) value = std::log(reference) + sign * value;
  return {rounds.decision, rounds.values.size(), RatioInterval(rounds.values)};
}

}  // namespace

Judged MeasureTimeBelow(LiveWorkload& workload, const Profile& profile, Seconds limit,
                        const Budget& budget) {
  const Round round = [&](Seconds length) {
    const double excess = std::log(workload.TypicalTime(profile, length) / limit.count());
    return Excess{excess, excess};
  };
  return JudgedFrom(RunRounds(round, LeastSamplingTime(workload, profile), budget), limit.count(),
                    1);
}

Judged MeasureSpeedup(const Contender& fast, const Contender& slow, double factor,
                      const Budget& budget) {
  constexpr Seconds kSpeedupSlice{0.001};
  const Slice fast_slice = WarmSlice(fast.workload->description(), fast.profile, kSpeedupSlice);
  const Slice slow_slice = WarmSlice(slow.workload->description(), slow.profile, kSpeedupSlice);
  const Seconds least = fast.profile.cost * (fast_slice.calls + fast_slice.lead_in) +
                        slow.profile.cost * (slow_slice.calls + slow_slice.lead_in);
  // The order changes with each turn: a busy machine's scheduler can fall into step with a fixed
  // one, and then always interrupts the same side.
  bool fast_first = true;
  const Round round = [&](Seconds length) {
    const Stopwatch stopwatch(fast.workload->clock());
    std::optional<CallTime> fast_time;
    std::optional<CallTime> slow_time;
    const int least_turns = 2 * least <= length ? 2 : 1;
    for (int turn = 0; turn < least_turns || stopwatch.Elapsed() < length; ++turn) {
      for (const bool is_fast : {fast_first, !fast_first}) {
        const Contender& one = is_fast ? fast : slow;
        CallTime time = one.workload->SampleWithoutWaits(is_fast ? fast_slice : slow_slice);
        time = {time.least / one.items, time.most / one.items};
        // The least disturbed turn is short, and leaves little open.
        std::optional<CallTime>& best = is_fast ? fast_time : slow_time;
        if (!best || 2 * time.most - time.least < 2 * best->most - best->least) best = time;
      }
      fast_first = !fast_first;
    }
    return Excess{std::log(factor * fast_time->least / slow_time->most),
                  std::log(factor * fast_time->most / slow_time->least)};
  };
  return JudgedFrom(RunRounds(round, least, budget), factor, -1);
}

}  // namespace peakgate
