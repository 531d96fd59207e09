#pragma once

#include <random>
#include <vector>

#include "base/clock.h"
#include "subjects/gtest/worker.h"

// How the two workers of one pair take turns.
namespace peakgate {

struct TurnPlan {
  Slice slice;
  Seconds call_cost{};  // on the slower side
  bool pinned = false;

  Seconds TurnCost() const { return call_cost * (slice.lead_in + slice.calls); }
};

// Slices as short as the calls allow, since short slices cancel the most noise.
TurnPlan PlanTurns(const Profile& old_side, const Profile& new_side, const DeclaredWork& work);

// Lengthens the lead-in until a turn that follows the other side's is as fast as one that follows
// its own. Otherwise both sides would run from evicted caches, which hides a working set that
// outgrew one.
void FitLeadIn(Worker& first, Worker& second, TurnPlan& plan);

struct PairTimes {
  std::vector<double> old_seconds;
  std::vector<double> new_seconds;  // each taken next to the old one of the same index
  std::vector<Turn> old_turns;      // one for each time
  std::vector<Turn> new_turns;

  void Add(bool is_old, double seconds, const Turn& turn) {
    (is_old ? old_seconds : new_seconds).push_back(seconds);
    (is_old ? old_turns : new_turns).push_back(turn);
  }
  void Append(const PairTimes& more) {
    old_seconds.insert(old_seconds.end(), more.old_seconds.begin(), more.old_seconds.end());
    new_seconds.insert(new_seconds.end(), more.new_seconds.begin(), more.new_seconds.end());
    old_turns.insert(old_turns.end(), more.old_turns.begin(), more.old_turns.end());
    new_turns.insert(new_turns.end(), more.new_turns.begin(), more.new_turns.end());
  }
};

// Those of one side that fill about `duration`.
int TurnsFor(const TurnPlan& plan, Seconds duration);

// Has the worker that lags make the calls that the other one has made, so that a stall or a growth
// that both have comes in the same turn.
void CatchUp(Worker& first, Worker& second);

// Alternates so many turns of each, in random order.
PairTimes TakeTurns(Worker& old_side, Worker& new_side, const TurnPlan& plan, int turns,
                    std::mt19937& random);

// The whole times of one side's turns, less what waits for a CPU explain.
std::vector<double> OwnTimesOf(const std::vector<Turn>& turns);

// Slices of one worker alone, for about `duration`.
std::vector<double> RunAlone(Worker& worker, const TurnPlan& plan, Seconds duration);
// The same, as one side of a pair.
void AddRunAlone(Worker& worker, bool is_old, const TurnPlan& plan, Seconds duration,
                 PairTimes& times);

}  // namespace peakgate
