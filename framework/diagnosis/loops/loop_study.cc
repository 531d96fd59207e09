#include "diagnosis/loops/loop_study.h"

#include <algorithm>
#include <functional>
#include <set>

#include "diagnosis/loops/chains.h"
#include "diagnosis/modules.h"
#include "machine/cpu/levels.h"

namespace peakgate {
namespace {

using Arithmetic = Operation::Arithmetic;

constexpr double kBranchMissCycles = 16;
constexpr double kMostCyclesInASecond = 6e9;

struct LevelCosts {
  double miss = 0;           // cycles more than from L1
  double streamed_line = 0;  // cycles
};

LevelCosts CostsOf(Level level) {
  if (level == Level::kL1) return {0, 0};
  if (level == Level::kL2) return {10, 2};
  return level == Level::kL3 ? LevelCosts{45, 3} : LevelCosts{300, 8};
}

template <typename Key>
Key MostOf(const std::map<Key, double>& counts) {
  const auto most =
      std::max_element(counts.begin(), counts.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == counts.end() ? Key() : most->first;
}

class Study {
 public:
  Study(const Bursts& bursts, LoopSteps loop, const Machine& machine, Symbols& symbols)
      : bursts_(&bursts),
        loop_(std::move(loop)),
        machine_(&machine),
        symbols_(&symbols),
        accesses_(StudyAccesses(loop_)) {}

  LoopFacts Finish(const Trace& trace, std::span<const Hotspot> hotspots) {
    AddSamples(hotspots);
    AddPlace();
    AddMix();
    AddChain();
    AddCacheMisses();
    AddBranchMisses(trace);
    AddSharedLines(trace.threads);
    AddLanes();
    return facts_;
  }

 private:
  std::optional<SourceLine> SourceAt(std::uint64_t address) const {
    const Bursts::Code& code = bursts_->code.at(address);
    return code.file.starts_with('/') ? symbols_->SourceAt(code.file, code.address) : std::nullopt;
  }

  Culprit CulpritOf(const Events& events) const {
    if (events.empty()) return {};
    const Operation& operation = loop_.operations.at(MostOf(events));
    return {std::string(operation.is_atomic ? "atomic " : "") + operation.name,
            SourceAt(MostOf(events))};
  }

  void AddSamples(std::span<const Hotspot> hotspots) {
    std::map<std::pair<fs::path, std::uint64_t>, std::uint64_t> addresses;
    for (const auto& [address, code] : bursts_->code)
      addresses[{code.file, code.address}] = address;
    const Bursts::Code& first = bursts_->code.at(loop_.first);
    const auto is_within = [&](const CodePlace& place) {
      return place.file == first.file && place.address - first.address <= loop_.last - loop_.first;
    };
    for (const Hotspot& hotspot : hotspots) {
      const CodePlace& innermost = hotspot.frames.front();
      for (const CodePlace& place : hotspot.frames)
        facts_.is_own |= place.is_own && place.file == first.file;
      // Time in the kernel falls on instructions that no burst has reached.
      const auto found = addresses.find({innermost.file, innermost.address});
      if (found == addresses.end() || hotspot.asleep) continue;
      all_samples_[found->second] += hotspot.share;
      if (std::any_of(hotspot.frames.begin(), hotspot.frames.end(), is_within))
        samples_[found->second] += hotspot.share;
    }
    facts_.time_share = SumOf(samples_);
    // Code that is made at run time has no addresses in a file.
    if (first.file.empty()) facts_.time_share = loop_.burst_share;
  }

  void AddPlace() {
    const Bursts::Code& first = bursts_->code.at(loop_.first);
    CodePlace place{first.file, facts_.is_own};
    if (first.file.starts_with('/'))
      place.function = symbols_->FunctionAt(first.file, first.address);
    facts_.function = NameOfPlace(place);
    // Its own lines are those of the function that holds its jump back, and not of one that it
    // calls.
    facts_.source = SourceAt(loop_.last);
    for (const LoopStep& step : loop_.bursts.front().steps) {
      if (!facts_.source && step.is_in_loop && facts_.is_own)
        facts_.source = SourceAt(step.address);
    }
    if (!facts_.source) return;
    SourceLine& source = *facts_.source;
    facts_.last_line = source.line;
    for (auto one = loop_.operations.lower_bound(loop_.first); one->first < loop_.last; ++one) {
      const std::optional<SourceLine> other = SourceAt(one->first);
      if (!other || other->file != source.file || other->inlined != source.inlined) continue;
      source.line = std::min(source.line, other->line);
      facts_.last_line = std::max(facts_.last_line, other->line);
    }
  }

  void AddMix() {
    InstructionMix& mix = facts_.mix;
    LoopCycles& cycles = facts_.cycles;
    const double once = 1 / loop_.iterations;
    std::map<int, double> widths;
    Events slow;
    loop_.ForEachInLoop([&](const LoopStep& step) {
      const Operation& operation = *step.operation;
      const bool is_packed = operation.vector_bits > 0;
      mix.instructions += once;
      if (operation.memory && operation.memory->reads) mix.loads += once;
      if (operation.memory && operation.memory->writes) {
        mix.stores += once;
        if (step.is_on_stack && is_packed) mix.spills += once;
        cycles.stores += is_packed ? once : once / 1.5;
      }
      if (operation.flow != Operation::Flow::kNext) mix.branches += once;
      if (operation.flow == Operation::Flow::kCall) mix.calls += once;
      if (operation.arithmetic != Arithmetic::kNone)
        (is_packed ? mix.packed : mix.scalar_float) += once;
      if (is_packed)
        widths[operation.vector_bits] +=
            operation.arithmetic == Arithmetic::kNone ? once / 100 : once;
      if (operation.slow_cycles > 0) slow[step.address] += once * operation.slow_cycles;
    });
    mix.vector_bits = MostOf(widths);
    facts_.data_bytes = accesses_.bytes;
    facts_.level = LevelFor(*machine_, accesses_.bytes, 1);
    facts_.slow = CulpritOf(slow);
    // A comparison and its branch count as one. A core takes one branch in a cycle.
    cycles.issue = std::max((mix.instructions - mix.branches) / 4.5, 1.0);
    cycles.loads = mix.loads / 2;
    cycles.arithmetic = (mix.packed + mix.scalar_float) / 2;
    cycles.streaming = once * accesses_.streamed_lines * CostsOf(facts_.level).streamed_line;
    cycles.slow_units = SumOf(slow);
  }

  void AddChain() {
    const Chain fast = LongestChain(loop_, {.has_slow_instructions = false});
    facts_.cycles.chain = LongestChain(loop_, {}).cycles / loop_.iterations;
    facts_.cycles.fast_chain = fast.cycles / loop_.iterations;
    facts_.chain = CulpritOf(fast.waits);
    double adding = 0;
    double loading = 0;
    for (const auto& [address, cycles] : fast.waits) {
      const Operation& operation = loop_.operations.at(address);
      if (operation.arithmetic != Arithmetic::kNone) adding += cycles;
      if (operation.memory && operation.arithmetic == Arithmetic::kNone) loading += cycles;
    }
    // A sum has one link in an iteration, or one for each element that it loads.
    facts_.chain_is_sum = adding > 0.8 * SumOf(fast.waits) && accesses_.element_bytes > 0 &&
                          facts_.mix.stores < 0.5 &&
                          facts_.cycles.fast_chain <= 4.5 * std::max(1.0, facts_.mix.loads);
    facts_.chain_loads = loading > 0.4 * SumOf(fast.waits);
  }

  // The CPU stands still at an instruction that stalls, and a sample falls on it or just behind.
  double ShareAt(const Events& events, const Events& samples) const {
    constexpr std::size_t kSkid = 3;
    std::set<std::uint64_t> near;
    for (const LoopBurst& burst : loop_.all_bursts) {
      for (std::size_t i = 0; i < burst.steps.size(); ++i) {
        if (!events.contains(burst.steps[i].address)) continue;
        for (std::size_t j = i; j <= i + kSkid && j < burst.steps.size(); ++j)
          near.insert(burst.steps[j].address);
      }
    }
    double share = 0;
    for (const std::uint64_t address : near)
      share += samples.contains(address) ? samples.at(address) : 0;
    return share;
  }

  Stall StallOf(const Events& events, double most_gain) const {
    if (events.empty() || samples_.empty()) return {};
    const double elsewhere = 1 - ShareAt(events, samples_) / SumOf(samples_);
    return {CulpritOf(events), SumOf(events) / loop_.iterations,
            std::min(most_gain, 1 / std::max(elsewhere, 1e-9))};
  }

  void AddSharedLines(int threads) {
    const SharedLines shared = FindSharedLines(loop_);
    const double elsewhere = 1 - ShareAt(shared.accesses, all_samples_);
    facts_.shared_lines = {.culprit = CulpritOf(shared.accesses),
                           .gain = 1 / std::max(elsewhere, 0.5 / std::max(threads, 2))};
    facts_.shares_variable = shared.same_bytes;
  }

  void AddCacheMisses() {
    constexpr double kMissesInFlight = 12;
    facts_.missed_bytes = accesses_.missed_bytes;
    facts_.missed_level = LevelFor(*machine_, accesses_.missed_bytes, 1);
    facts_.stride = accesses_.stride;
    const double miss = CostsOf(facts_.missed_level).miss;
    if (accesses_.misses.empty() || miss == 0) return;
    const double all = facts_.cycles.All();
    const double with_misses =
        std::max(LongestChain(loop_, {.miss_cycles = miss}).cycles,
                 all * loop_.iterations + SumOf(accesses_.misses) * miss / kMissesInFlight);
    facts_.cache_misses = StallOf(accesses_.misses, with_misses / loop_.iterations / all);
  }

  void AddBranchMisses(const Trace& trace) {
    const Events misses = GuessBranchMisses(loop_);
    const double all = facts_.cycles.All();
    const double lost = kBranchMissCycles * SumOf(misses) / loop_.iterations;
    // A core learns thousands of outcomes by heart where each call has the same data. Then a call
    // is over sooner than one pass over that data could be, or the counter shows it.
    const double call_cycles = kMostCyclesInASecond * trace.seconds * std::max(trace.threads, 1);
    double gain = 1 + lost / all;
    if (accesses_.pass_iterations * (all + lost) > 0.8 * call_cycles && trace.seconds < 100e-6)
      gain = 1;
    if (trace.branch_misses) {
      const double share =
          3 * kBranchMissCycles * *trace.branch_misses / call_cycles / facts_.time_share;
      gain = std::min(1 + lost / all, 1 / std::max(1 - share, 1e-9));
    }
    facts_.branch_misses = StallOf(misses, gain);
  }

  void AddLanes() {
    const InstructionMix& mix = facts_.mix;
    const VectorIsa isa = WidestIsa(*machine_);
    const double bytes = isa == VectorIsa::kAvx512 ? 64 : isa >= VectorIsa::kAvx ? 32 : 16;
    const bool has_floats = mix.scalar_float >= 0.9;
    const bool is_plain = mix.calls < 0.1 && mix.branches < 1.2 && accesses_.element_bytes <= 4;
    if (accesses_.element_bytes == 0 || accesses_.element_bytes > 8 || accesses_.looks_up ||
        mix.packed > mix.scalar_float / 4 || !(has_floats || is_plain)) {
      return;
    }
    facts_.lanes = std::min(bytes / accesses_.element_bytes, 16.0);
  }

  const Bursts* bursts_;
  LoopSteps loop_;
  const Machine* machine_;
  Symbols* symbols_;
  Accesses accesses_;
  Events samples_;      // the share of the time at each of its instructions
  Events all_samples_;  // also at those of other code
  LoopFacts facts_;
};

}  // namespace

std::optional<LoopFacts> StudyHotLoop(const Bursts& bursts, const Trace& trace,
                                      std::span<const Hotspot> hotspots, const Machine& machine,
                                      Symbols& symbols) {
  std::optional<LoopSteps> loop = FindHotLoop(bursts);
  if (!loop) return std::nullopt;
  constexpr double kLeastTimeShare = 0.1;
  const LoopFacts facts = Study(bursts, std::move(*loop), machine, symbols).Finish(trace, hotspots);
  return facts.time_share < kLeastTimeShare ? std::nullopt : std::optional(facts);
}

}  // namespace peakgate
