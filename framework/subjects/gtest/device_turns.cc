#include "subjects/gtest/device_turns.h"

#include <algorithm>
#include <cmath>

#include "base/averages.h"

namespace peakgate {
namespace {

std::size_t MatchedTurns(const PairTimes& pair) {
  return std::min(pair.old_turns.size(), pair.new_turns.size());
}

// 0 where most turns do not know it.
double HostSecondsOf(const std::vector<Turn>& turns) {
  std::vector<double> known;
  for (const Turn& turn : turns) {
    if (turn.host_seconds > 0) known.push_back(turn.host_seconds);
  }
  return 2 * known.size() > turns.size() ? Median(known) : 0;
}

}  // namespace

std::vector<PairTimes> WithoutThrottledTurns(const std::vector<PairTimes>& pairs,
                                             Throttling& throttling) {
  throttling = {};
  int unthrottled = 0;
  for (const PairTimes& pair : pairs) {
    for (std::size_t i = 0; i < MatchedTurns(pair); ++i) {
      ++throttling.turns;
      throttling.old_side += pair.old_turns[i].throttled ? 1 : 0;
      throttling.new_side += pair.new_turns[i].throttled ? 1 : 0;
      unthrottled += pair.old_turns[i].throttled || pair.new_turns[i].throttled ? 0 : 1;
    }
  }
  if (unthrottled == throttling.turns || throttling.IsOfNewSide() || throttling.IsOfOldSide()) {
    return pairs;
  }
  // A small card is at its power limit nearly always. There, turns count in which both sides are.
  const bool wanted = 4 * unthrottled < throttling.turns;
  std::vector<PairTimes> fair;
  for (const PairTimes& pair : pairs) {
    PairTimes kept;
    for (std::size_t i = 0; i < MatchedTurns(pair); ++i) {
      if (pair.old_turns[i].throttled != wanted || pair.new_turns[i].throttled != wanted) {
        ++throttling.left_out;
        continue;
      }
      kept.Add(true, pair.old_seconds[i], pair.old_turns[i]);
      kept.Add(false, pair.new_seconds[i], pair.new_turns[i]);
    }
    if (!kept.old_seconds.empty()) fair.push_back(std::move(kept));
  }
  return fair;
}

void NoteHostTimes(const std::vector<PairTimes>& pairs, Comparison& comparison) {
  std::vector<double> old_times;
  std::vector<double> new_times;
  comparison.host_pairs.clear();
  for (const PairTimes& pair : pairs) {
    const double before = HostSecondsOf(pair.old_turns);
    const double after = HostSecondsOf(pair.new_turns);
    if (before > 0) old_times.push_back(before);
    if (after > 0) new_times.push_back(after);
    if (before > 0 && after > 0) {
      comparison.host_pairs.push_back({std::log(after / before), std::log(after / before)});
    }
  }
  comparison.old_side.host_seconds = old_times.empty() ? 0 : Median(old_times);
  comparison.new_side.host_seconds = new_times.empty() ? 0 : Median(new_times);
}

}  // namespace peakgate
