#include "diagnosis/loops/chains.h"

#include <algorithm>
#include <array>

#include "elf/code_placement.h"

namespace peakgate {
namespace {

constexpr int kWindow = 256;
constexpr double kLoadCycles = 5;
// Recent cores rename what is spilled to the stack.
constexpr double kStackCycles = 1;

// When a step is done, and which one it has waited for.
struct Done {
  double cycle = 0;
  int step = -1;

  bool operator<(const Done& other) const { return cycle < other.cycle; }
};

void AddBurst(const std::vector<LoopStep>& steps, const ChainOptions& options, Chain& chain) {
  std::array<Done, kOperationRegisters> registers{};
  std::map<std::uint64_t, Done> stores;
  std::map<std::uint64_t, Done> arrivals;
  std::vector<Done> done(steps.size());  // with the step before it in its chain
  std::vector<Done> retired;
  for (int i = 0; i < std::ssize(steps); ++i) {
    const LoopStep& step = steps[i];
    const Operation& operation = *step.operation;
    Done start = i < kWindow ? Done() : retired[i - kWindow];
    for (const int input : operation.address_inputs) start = std::max(start, registers.at(input));
    if (operation.memory && operation.memory->reads) {
      if (stores.contains(step.data)) start = std::max(start, stores[step.data]);
      start.cycle += step.is_on_stack ? kStackCycles : kLoadCycles;
      // Whatever else needs that line waits for it too.
      const std::uint64_t line = step.data / kCacheLineBytes;
      if (step.misses) arrivals[line] = {start.cycle + options.miss_cycles, start.step};
      if (arrivals.contains(line)) start = std::max(start, arrivals[line]);
    }
    for (const int input : operation.inputs) start = std::max(start, registers.at(input));
    const bool is_made_fast = operation.slow_cycles > 0 && !options.has_slow_instructions;
    done[i] = {start.cycle + (is_made_fast ? 4 : operation.latency), start.step};

    const Done own{done[i].cycle, i};
    for (const int output : operation.outputs) registers.at(output) = own;
    if (operation.memory && operation.memory->writes) stores[step.data] = own;
    const Done before = retired.empty() ? Done() : retired.back();
    retired.push_back(std::max(before, own));
    if (step.is_in_loop) chain.cycles += retired.back().cycle - before.cycle;
  }
  for (int i = retired.empty() ? -1 : retired.back().step; i >= 0; i = done[i].step) {
    const double before = done[i].step < 0 ? 0 : done[done[i].step].cycle;
    if (steps[i].is_in_loop) chain.waits[steps[i].address] += done[i].cycle - before;
  }
}

}  // namespace

Chain LongestChain(const LoopSteps& loop, const ChainOptions& options) {
  Chain chain;
  for (const LoopBurst& burst : loop.bursts) AddBurst(burst.steps, options, chain);
  return chain;
}

}  // namespace peakgate
