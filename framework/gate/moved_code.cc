#include "gate/moved_code.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/averages.h"
#include "base/strings.h"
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

// A program that is built inside a conda environment's folder is still the project's.
bool IsOfPackage(const fs::path& file) {
  const fs::path folder = file.parent_path();
  return MatchesFilter(file.native(), "*/site?packages/*:*/dist?packages/*:*/lib?dynload/*") ||
         (MatchesFilter(folder.filename().native(), "lib:bin") &&
          IsPackageEnvironment(folder.parent_path()));
}

RunningByName RunningFunctions(Subject& subject, const Side& side, double call, Seconds duration) {
  const TracedRun run = subject.TraceSide(side, duration, Seconds(call));
  RunningByName functions;
  if (!run.trace) return functions;
  Symbols symbols;
  for (const Hotspot& hotspot : FindHotspots(
           *run.trace, [](const fs::path& /*file*/) { return true; }, symbols)) {
    const CodePlace& place = hotspot.frames.front();
    if (hotspot.asleep || place.function.name.empty() || IsHostLibrary(place.file)) continue;
    // Each side may have its own copy of an interpreter or a package, and none can be linked again.
    if (place.is_interpreter || IsOfPackage(place.file.lexically_normal())) continue;
    functions.try_emplace(place.function.name, Running{place}).first->second.share += hotspot.share;
  }
  return functions;
}

// Each includes those before it.
enum class Move { kWithinALine, kByWholeLines, kToOtherPages };

bool HasMoved(Move move, const CodePlace& before, const CodePlace& after) {
  if (move == Move::kToOtherPages) return RealPath(before.file) != RealPath(after.file);
  const std::uint64_t distance = after.function.address - before.function.address;
  return distance % (move == Move::kWithinALine ? kCacheLineBytes : kCodePageBytes) != 0;
}

// Empty unless the functions that have moved hold enough of the time to explain `ratio`.
std::vector<MovedCode> BusiestMoved(Move move, const RunningByName& before,
                                    const RunningByName& after, double ratio) {
  std::map<fs::path, std::pair<double, MovedCode>> busiest;
  double share = 0;
  for (const auto& [name, now] : after) {
    const auto old = before.find(name);
    if (old == before.end() || !HasMoved(move, old->second.place, now.place) ||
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

// A logarithm.
double TypicalChange(const Comparison& comparison) {
  std::vector<double> typical;
  typical.reserve(comparison.pairs.size());
  for (const PairSample& pair : comparison.pairs) typical.push_back(pair.typical);
  return Median(typical);
}

bool OnlyStalls(const Comparison& comparison) {
  return comparison.needs_long_pairs ||
         (HasStalls(comparison) && TypicalChange(comparison) < comparison.tolerance / 2);
}

// In the order in which to look for them. `factor` is the change, either way.
std::vector<Move> MovesThatMatter(const Comparison& comparison, double factor) {
  if (factor > kMostForAlignment) return {};
  const auto& [change, ratio, is_of_totals] = comparison.judgement;
  // Whole lines cost too little to make a stall.
  const bool needs_part_of_a_line = factor > kMostForWholeLines || OnlyStalls(comparison);
  if (IsPass(change)) {
    // A lucky move seldom makes up for a slowdown so exactly that the time stays as it was.
    if (std::abs(TypicalChange(comparison)) < std::abs(comparison.tolerance) / 3) return {};
    const bool has_gained = ratio.high < 1 && factor > 1 + comparison.tolerance;
    return {has_gained && !needs_part_of_a_line ? Move::kByWholeLines : Move::kWithinALine};
  }
  if (needs_part_of_a_line) return {Move::kWithinALine};
  if (factor > kMostForPages) return {Move::kByWholeLines};
  return {Move::kByWholeLines, Move::kToOtherPages};
}

}  // namespace

std::vector<MovedCode> FindMovedCode(Subject& subject, const Side& old_side, const Side& new_side,
                                     const Comparison& comparison) {
  const Interval& ratio = comparison.judgement.ratio;
  const double factor = std::max({ratio.low, 1 / ratio.high, 1.0});
  const std::vector<Move> moves = MovesThatMatter(comparison, factor);
  if (moves.empty()) return {};
  const Seconds duration = HasStalls(comparison) ? kLongRun : Seconds(0.04);
  const auto before = RunningFunctions(subject, old_side, comparison.old_side.amount, duration);
  const auto after = RunningFunctions(subject, new_side, comparison.new_side.amount, duration);
  for (const Move move : moves) {
    if (auto moved = BusiestMoved(move, before, after, factor); !moved.empty()) return moved;
  }
  return {};
}

}  // namespace peakgate
