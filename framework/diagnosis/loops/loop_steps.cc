#include "diagnosis/loops/loop_steps.h"

#include <algorithm>
#include <utility>

#include "observe/profiler/thread_state.h"

namespace peakgate {
namespace {

using Flow = Operation::Flow;
using Span = std::pair<std::uint64_t, std::uint64_t>;  // its first and last instruction
using BackEdges = std::map<Span, int>;                 // and how often each was taken

std::uint64_t DataOf(const Operation::Memory& memory, const Registers& registers) {
  const auto value = [&](int number) { return number < 0 ? 0 : registers.values.at(number); };
  return (memory.is_relative ? registers.address : value(memory.base)) +
         value(memory.index) * memory.scale + memory.offset;
}

LoopBurst DecodeBurst(const Bursts::Burst& burst, const Bursts& all,
                      std::map<std::uint64_t, Operation>& operations) {
  constexpr std::uint64_t kRedZone = 128;
  constexpr std::uint64_t kFrame = 1024;
  LoopBurst decoded{&burst};
  for (const Registers& registers : burst.steps) {
    if (!decoded.steps.empty()) decoded.steps.back().next = registers.address;
    if (!operations.contains(registers.address)) {
      const auto operation = DecodeOperation(all.code.at(registers.address).bytes);
      if (!operation) break;
      operations[registers.address] = *operation;
    }
    LoopStep& step =
        decoded.steps.emplace_back(LoopStep{registers.address, &operations[registers.address]});
    if (!step.operation->memory) continue;
    step.data = DataOf(*step.operation->memory, registers);
    step.is_on_stack = step.data + kRedZone - registers.values.at(kStackPointerRegister) < kFrame;
  }
  return decoded;
}

BackEdges BackEdgesOf(const std::vector<LoopBurst>& bursts) {
  // Further off lies another function, which a tail call leads to.
  constexpr std::uint64_t kLongestLoop = 16 << 10;
  BackEdges edges;
  for (const LoopBurst& burst : bursts) {
    for (const LoopStep& step : burst.steps) {
      const Flow flow = step.operation->flow;
      const bool jumps =
          flow == Flow::kConditional || flow == Flow::kJump || flow == Flow::kIndirect;
      // A repeated string instruction is a loop of its own.
      if ((jumps || step.next == step.address) && step.next != 0 &&
          step.address - step.next < kLongestLoop)
        ++edges[{step.next, step.address}];
    }
  }
  return edges;
}

// With the jumps that overlap it and are taken about as often: the arms of an if, or an outer loop
// around a few iterations.
std::optional<Span> LoopAround(std::uint64_t address, const BackEdges& edges) {
  std::optional<Span> loop;
  int most = 2;
  for (const auto& [span, count] : edges) {
    if (address < span.first || address > span.second || count <= most) continue;
    loop = span;
    most = count;
  }
  for (Span before; loop && before != *loop;) {
    before = *loop;
    for (const auto& [span, count] : edges) {
      const bool overlaps = span.first <= loop->second && span.second >= loop->first;
      const bool crosses =
          (span.first < loop->first) != (span.second > loop->second) && span.first != loop->first;
      if (!overlaps || count < (crosses ? most / 20.0 : most / 5.0)) continue;
      loop = {std::min(loop->first, span.first), std::max(loop->second, span.second)};
    }
  }
  return loop;
}

// That in which it begins, or else that of the nearest caller.
std::optional<Span> LoopOfBurst(const LoopBurst& burst, const BackEdges& edges) {
  int depth = 0;
  int least_depth = 1;
  for (const LoopStep& step : burst.steps) {
    if (depth < least_depth) {
      least_depth = depth;
      if (const auto loop = LoopAround(step.address, edges)) return loop;
    }
    if (step.operation->flow == Flow::kCall) ++depth;
    if (step.operation->flow == Flow::kReturn) --depth;
  }
  return std::nullopt;
}

void MarkSteps(Span loop, LoopBurst& burst, std::map<std::uint64_t, double>& runs) {
  int depth = 0;  // of calls from the loop
  for (LoopStep& step : burst.steps) {
    const bool is_within = step.address >= loop.first && step.address <= loop.second;
    step.is_in_loop = is_within || depth > 0;
    if (is_within && depth == 0) ++runs[step.address];
    if (step.is_in_loop && step.operation->flow == Flow::kCall) ++depth;
    if (depth > 0 && step.operation->flow == Flow::kReturn) --depth;
  }
}

}  // namespace

std::optional<LoopSteps> FindHotLoop(const Bursts& bursts) {
  constexpr std::size_t kLeastBursts = 3;
  LoopSteps loop;
  std::vector<LoopBurst>& decoded = loop.all_bursts;
  decoded.reserve(bursts.all.size());
  for (const Bursts::Burst& burst : bursts.all)
    decoded.push_back(DecodeBurst(burst, bursts, loop.operations));
  const BackEdges edges = BackEdgesOf(decoded);
  std::map<Span, std::vector<LoopBurst>> by_loop;
  for (const LoopBurst& burst : decoded) {
    if (const auto span = LoopOfBurst(burst, edges)) by_loop[*span].push_back(burst);
  }
  const auto hottest = std::max_element(
      by_loop.begin(), by_loop.end(),
      [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  if (hottest == by_loop.end() || hottest->second.size() < kLeastBursts) return std::nullopt;
  std::tie(loop.first, loop.last) = hottest->first;
  loop.bursts = std::move(hottest->second);
  loop.burst_share = static_cast<double>(loop.bursts.size()) / static_cast<double>(decoded.size());
  std::map<std::uint64_t, double> runs;
  for (LoopBurst& burst : loop.bursts) MarkSteps(hottest->first, burst, runs);
  for (const auto& [address, count] : runs) loop.iterations = std::max(loop.iterations, count);
  return loop;
}

}  // namespace peakgate
