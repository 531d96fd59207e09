#include "diagnosis/loops/patterns.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "elf/code_placement.h"

namespace peakgate {
namespace {

bool UsesHeap(const LoopStep& step) {
  return step.is_in_loop && step.data != 0 && !step.is_on_stack;
}

using Extent = std::pair<std::uint64_t, std::uint64_t>;

// A few samples of an array leave gaps, but none as wide as those between mappings.
void AddExtents(const std::set<std::uint64_t>& lines, std::vector<Extent>& extents) {
  constexpr std::uint64_t kWidestGap = (256 << 20) / kCacheLineBytes;
  for (const std::uint64_t line : lines) {
    if (line == *lines.begin() || line - extents.back().second > kWidestGap)
      extents.emplace_back(line, line);
    extents.back().second = line + 1;
  }
}

double BytesOf(std::vector<Extent> extents) {
  std::sort(extents.begin(), extents.end());
  std::uint64_t lines = 0;
  std::uint64_t end = 0;
  for (const auto& [first, last] : extents) {
    lines += last - std::min(last, std::max(first, end));
    end = std::max(end, last);
  }
  return static_cast<double>(lines * kCacheLineBytes);
}

// What one instruction has read or written.
struct Walk {
  std::set<std::uint64_t> lines;
  std::map<std::int64_t, double> strides;  // and how often each came
  double steps = 0;
  double misses = 0;
  int bytes = 0;

  // Zero where they have no usual one.
  std::int64_t Stride() const {
    for (const auto& [stride, count] : strides) {
      if (count > 0.6 * steps) return stride;
    }
    return 0;
  }
  bool StaysPut() const {
    return strides.empty() || (strides.contains(0) && strides.at(0) > 0.6 * steps);
  }
  std::vector<Extent> Extents() const {
    std::vector<Extent> extents;
    // Lines that come up again and again are all that there is, however far apart they lie.
    if (Stride() == 0 && static_cast<double>(lines.size()) < misses / 2) {
      for (const std::uint64_t line : lines) extents.emplace_back(line, line + 1);
    } else {
      AddExtents(lines, extents);
    }
    return extents;
  }
};

void FollowWalks(LoopBurst& burst, std::map<std::uint64_t, Walk>& walks, Accesses& accesses) {
  std::set<std::uint64_t> seen;
  std::map<std::uint64_t, std::uint64_t> latest;  // data, by instruction
  for (LoopStep& step : burst.steps) {
    if (step.data == 0) continue;
    const std::uint64_t line = step.data / kCacheLineBytes;
    const auto neighbour = seen.lower_bound(line - 2);
    const bool follows = neighbour != seen.end() && *neighbour <= line + 2;
    const bool is_new = seen.insert(line).second;
    if (!UsesHeap(step)) continue;
    Walk& walk = walks[step.address];
    walk.lines.insert(line);
    walk.bytes = step.operation->memory->bytes;
    // The first of a burst only starts a stream.
    if (const std::uint64_t before = std::exchange(latest[step.address], step.data); before != 0) {
      const auto stride = static_cast<std::int64_t>(step.data - before);
      ++walk.strides[stride];
      ++walk.steps;
      const bool streams = follows || std::abs(stride) <= 4 * std::int64_t{kCacheLineBytes};
      step.misses = is_new && !streams;
      walk.misses += step.misses ? 1 : 0;
      accesses.streamed_lines += is_new && streams ? 1 : 0;
    }
  }
}

// Each guesses what followed the same history last time, and changes its mind after two misses.
class Predictor {
 public:
  void See(std::uint64_t history, std::uint64_t outcome) {
    const auto [entry, is_new] = guesses_.try_emplace(history, outcome, 0);
    auto& [guess, trust] = entry->second;
    if (is_new) return;
    ++tries_;
    if (guess == outcome) {
      trust = 1;
      return;
    }
    ++misses_;
    if (std::exchange(trust, 0) == 0) guess = outcome;
  }
  // Unless most histories were new to it.
  double MissRate(double runs) const { return tries_ > runs / 4 ? misses_ / tries_ : 1; }

 private:
  std::map<std::uint64_t, std::pair<std::uint64_t, int>> guesses_;
  double tries_ = 0;
  double misses_ = 0;
};

// Of the last so many outcomes.
std::uint64_t HashOfLast(const std::vector<std::uint64_t>& outcomes, std::size_t count) {
  std::uint64_t hash = 0;
  for (std::size_t i = outcomes.size() - std::min(count, outcomes.size()); i < outcomes.size(); ++i)
    hash = hash * 1'000'003 + outcomes[i];
  return hash;
}

// Of one cache line, by one thread.
struct CacheLineUse {
  std::set<std::uint64_t> places;
  std::set<std::uint64_t> written;
  Events accesses;

  void Add(const LoopStep& step) {
    places.insert(step.data);
    ++accesses[step.address];
    if (!step.operation->memory->writes) return;
    written.insert(step.data);
    ++accesses[step.address];  // so that a store is named, and not a load
  }
};

}  // namespace

double SumOf(const Events& events) {
  double sum = 0;
  for (const auto& [address, count] : events) sum += count;
  return sum;
}

Accesses StudyAccesses(LoopSteps& loop) {
  Accesses accesses;
  std::map<std::uint64_t, Walk> walks;
  for (LoopBurst& burst : loop.bursts) FollowWalks(burst, walks, accesses);
  std::vector<Extent> all;
  double most_misses = 0;
  for (const auto& [address, walk] : walks) {
    const std::vector<Extent> extents = walk.Extents();
    all.insert(all.end(), extents.begin(), extents.end());
    if (walk.steps < loop.iterations / 4 || walk.StaysPut()) continue;
    const auto stride = static_cast<double>(std::abs(walk.Stride()));
    if (stride > 0 && stride <= 8 * walk.bytes) {
      accesses.pass_iterations = std::max(accesses.pass_iterations, BytesOf(extents) / stride);
      accesses.element_bytes = std::max(accesses.element_bytes, walk.bytes);
    } else {
      accesses.looks_up = true;
    }
    if (walk.misses < 0.2 * walk.steps) continue;
    accesses.misses[address] = walk.misses;
    if (walk.misses <= most_misses) continue;
    most_misses = walk.misses;
    accesses.missed_bytes = BytesOf(extents);
    accesses.stride = walk.Stride();
  }
  accesses.bytes = BytesOf(std::move(all));
  return accesses;
}

Events GuessBranchMisses(const LoopSteps& loop) {
  static constexpr std::array<std::size_t, 7> kHistories = {0, 1, 2, 4, 8, 16, 48};
  struct Branch {
    std::array<Predictor, 2 * kHistories.size()> predictors;  // by its own history, and by all
    double runs = 0;
  };
  std::map<std::uint64_t, Branch> branches;
  for (const LoopBurst& burst : loop.bursts) {
    std::vector<std::uint64_t> all;
    std::map<std::uint64_t, std::vector<std::uint64_t>> own;
    for (const LoopStep& step : burst.steps) {
      const Operation& operation = *step.operation;
      const bool must_be_guessed = operation.flow == Operation::Flow::kConditional ||
                                   operation.flow == Operation::Flow::kIndirect ||
                                   operation.is_indirect_call;
      if (!must_be_guessed || !step.is_in_loop || step.next == 0) continue;
      Branch& branch = branches[step.address];
      ++branch.runs;
      for (std::size_t i = 0; i < kHistories.size(); ++i) {
        branch.predictors.at(2 * i).See(HashOfLast(own[step.address], kHistories.at(i)), step.next);
        branch.predictors.at(2 * i + 1).See(HashOfLast(all, kHistories.at(i)), step.next);
      }
      own[step.address].push_back(step.next);
      all.push_back(step.next);
    }
  }
  Events misses;
  for (const auto& [address, branch] : branches) {
    double rate = 1;
    for (const Predictor& predictor : branch.predictors)
      rate = std::min(rate, predictor.MissRate(branch.runs));
    if (rate > 0.05 && branch.runs >= 20) misses[address] = rate * branch.runs;
  }
  return misses;
}

SharedLines FindSharedLines(const LoopSteps& loop) {
  // Of a thread's steps. A counter that is written now and then costs nothing.
  constexpr double kOften = 0.005;
  std::map<std::uint64_t, std::map<pid_t, CacheLineUse>> uses;  // by line and thread
  std::map<pid_t, double> steps;
  std::set<std::pair<pid_t, pid_t>> side_by_side;
  for (const LoopBurst& burst : loop.all_bursts) {
    const pid_t thread = burst.source->thread;
    steps[thread] += static_cast<double>(burst.steps.size());
    for (const Thread& other : burst.source->beside)
      side_by_side.insert(std::minmax(thread, other.id));
    for (const LoopStep& step : burst.steps) {
      if (step.data != 0) uses[step.data / kCacheLineBytes][thread].Add(step);
    }
  }
  SharedLines shared;
  for (auto& [line, by_thread] : uses) {
    // More than a pass over the line, as where two threads walk one array.
    std::erase_if(by_thread, [&](const auto& one) {
      return SumOf(one.second.accesses) <
             std::max(kOften * steps[one.first], 4.0 * one.second.places.size());
    });
    for (const auto& [writer, own] : by_thread) {
      for (const auto& [thread, use] : by_thread) {
        if (own.written.empty() || thread == writer) continue;
        // Threads that are started anew for each call take over each other's stacks and data.
        const bool same_bytes = std::ranges::any_of(
            own.written, [&use = use](std::uint64_t place) { return use.places.contains(place); });
        if (same_bytes && !side_by_side.contains(std::minmax(thread, writer))) continue;
        shared.same_bytes |= same_bytes;
        shared.accesses.insert(own.accesses.begin(), own.accesses.end());
        shared.accesses.insert(use.accesses.begin(), use.accesses.end());
      }
    }
  }
  return shared;
}

}  // namespace peakgate
