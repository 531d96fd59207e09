#include "gate/moved_code.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/averages.h"
#include "core/system/paths.h"
#include "elf/code_placement.h"
#include "elf/libraries.h"
#include "gate/pairs.h"

namespace peakgate {
namespace {

// What a move by whole cache lines can cost, through the branch predictor and the caches' sets.
constexpr double kMostForWholeLines = 1.25;
// What the physical pages of a file can cost. They stay the same while it is in the page cache.
constexpr double kMostForPages = 1.1;

struct Running {
  CodePlace place;
  double share = 0;
};

// The innermost frames, by name.
using RunningByName = std::map<std::string, Running>;

RunningByName RunningFunctions(Subject& subject, const Side& side, double call, Seconds duration) {
  const TracedRun run = subject.TraceSide(side, duration, Seconds(call));
  RunningByName functions;
  if (!run.trace) return functions;
  Symbols symbols;
  for (const Hotspot& hotspot : FindHotspots(
           *run.trace, [](const fs::path& /*file*/) { return true; }, symbols)) {
    const CodePlace& place = hotspot.frames.front();
    if (hotspot.asleep || place.function.name.empty() || IsHostLibrary(place.file)) continue;
    functions.try_emplace(place.function.name, Running{place}).first->second.share += hotspot.share;
  }
  return functions;
}

using LiesElsewhere = std::function<bool(const CodePlace& before, const CodePlace& after)>;

// Empty unless the functions that lie elsewhere hold enough of the time to explain `ratio`.
std::vector<MovedCode> BusiestThat(const LiesElsewhere& lies_elsewhere, const RunningByName& before,
                                   const RunningByName& after, double ratio) {
  std::map<fs::path, std::pair<double, MovedCode>> busiest;
  double share = 0;
  for (const auto& [name, now] : after) {
    const auto old = before.find(name);
    if (old == before.end() || !lies_elsewhere(old->second.place, now.place) ||
        !HaveSameInstructions(old->second.place, now.place))
      continue;
    share += now.share;
    auto& most = busiest[now.place.file];
    if (now.share > most.first) most = {now.share, {old->second.place, now.place}};
  }
  // The added time must fit into them, with room for the error of so few samples.
  if (share < std::max(0.05, (1 - 1 / ratio) / 2)) return {};
  std::vector<MovedCode> moved;
  for (auto& [file, most] : busiest) {
    MovedCode& code = most.second;
    for (const auto& [name, old] : before) {
      if (old.place.file == code.before.file)
        code.old_functions.push_back(old.place.function.address);
    }
    moved.insert(most.first > share / 2 ? moved.begin() : moved.end(), code);
  }
  return moved;
}

}  // namespace

std::vector<MovedCode> FindMovedCode(Subject& subject, const Side& old_side, const Side& new_side,
                                     const Comparison& comparison) {
  const double ratio = comparison.judgement.ratio.low;
  if (ratio > kMostForAlignment) return {};
  std::vector<double> typical;
  typical.reserve(comparison.pairs.size());
  for (const PairSample& pair : comparison.pairs) typical.push_back(pair.typical);
  const bool stalls = HasStalls(comparison);
  const bool stalls_alone =
      comparison.needs_long_pairs || (stalls && Median(typical) < comparison.tolerance / 2);
  // Whole lines cost too little to make a stall.
  const bool takes_part_of_a_line = ratio > kMostForWholeLines || stalls_alone;
  const Seconds duration = stalls ? kLongRun : Seconds(0.04);
  const auto before = RunningFunctions(subject, old_side, comparison.old_side.amount, duration);
  const auto after = RunningFunctions(subject, new_side, comparison.new_side.amount, duration);
  const auto has_moved = [&](const CodePlace& old_place, const CodePlace& new_place) {
    const std::uint64_t move = new_place.function.address - old_place.function.address;
    return move % (takes_part_of_a_line ? kCacheLineBytes : kCodePageBytes) != 0;
  };
  std::vector<MovedCode> moved = BusiestThat(has_moved, before, after, ratio);
  if (!moved.empty() || takes_part_of_a_line || ratio > kMostForPages) return moved;
  const auto is_in_other_pages = [](const CodePlace& old_place, const CodePlace& new_place) {
    return RealPath(old_place.file) != RealPath(new_place.file);
  };
  return BusiestThat(is_in_other_pages, before, after, ratio);
}

}  // namespace peakgate
