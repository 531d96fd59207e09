#include "emulated_gpu.h"

#include <ucontext.h>

#include <array>
#include <memory>
#include <stdexcept>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#endif

namespace peakgate::kernels::gpu {
namespace {

constexpr unsigned kMostThreads = 256;
constexpr unsigned kGroupLanes = 32;
constexpr std::size_t kFiberStackBytes = std::size_t{64} << 10;

// Threads that wait for each other.
struct Meeting {
  unsigned arrived = 0;
  unsigned round = 0;
};

struct Fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack;
  const void* stack_bottom = nullptr;
  std::size_t stack_bytes = kFiberStackBytes;
  const Meeting* waits_at = nullptr;
  unsigned waits_in_round = 0;
  unsigned swaps = 0;
  bool done = true;

  bool CanRun() const {
    return !done && (waits_at == nullptr || waits_at->round != waits_in_round);
  }
};

struct EmulatedBlock {
  Fiber scheduler;
  std::array<Fiber, kMostThreads> fibers;
  unsigned threads = 0;
  const std::function<void()>* kernel = nullptr;
  Meeting barrier;
  std::array<Meeting, kMostThreads / kGroupLanes> groups;
  // Two sets in turn, so that a thread cannot overwrite what a slower one has yet to read.
  std::array<std::array<double, kMostThreads>, 2> offered{};
};

EmulatedBlock block;

// AddressSanitizer must be told which stack is in use.
void NoteArrival([[maybe_unused]] void* saved, [[maybe_unused]] Fiber& from) {
#if defined(__SANITIZE_ADDRESS__)
  __sanitizer_finish_switch_fiber(saved, &from.stack_bottom, &from.stack_bytes);
#endif
}

// Fibers only ever switch with the scheduler, so it is `to` that switches back.
void SwitchFiber(Fiber& from, Fiber& to) {
  void* saved = nullptr;
#if defined(__SANITIZE_ADDRESS__)
  __sanitizer_start_switch_fiber(&saved, to.stack_bottom, to.stack_bytes);
#endif
  ::swapcontext(&from.context, &to.context);
  NoteArrival(saved, to);
}

void FiberMain() {
  NoteArrival(nullptr, block.scheduler);
  Fiber& self = block.fibers[threadIdx.x];
  while (true) {
    (*block.kernel)();
    self.done = true;
    SwitchFiber(self, block.scheduler);
  }
}

// A fiber that is done waits for its next kernel; any other starts afresh.
void PrepareFiber(Fiber& fiber) {
  if (fiber.stack == nullptr || !fiber.done) {
    fiber.stack = std::make_unique_for_overwrite<char[]>(kFiberStackBytes);
    fiber.stack_bottom = fiber.stack.get();
    ::getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.get(), .ss_size = kFiberStackBytes};
    ::makecontext(&fiber.context, FiberMain, 0);
  }
  fiber.waits_at = nullptr;
  fiber.swaps = 0;
  fiber.done = false;
}

void Meet(Meeting& meeting, unsigned expected) {
  Fiber& self = block.fibers[threadIdx.x];
  self.waits_at = &meeting;
  self.waits_in_round = meeting.round;
  if (++meeting.arrived == expected) meeting = {.round = meeting.round + 1};
  SwitchFiber(self, block.scheduler);
  self.waits_at = nullptr;
}

unsigned InOrder(unsigned i, unsigned count) { return emulate_backwards ? count - 1 - i : i; }

// Always the first thread that can run, so that it gets as far ahead of the others as it may.
void RunEmulatedBlock() {
  block.barrier = {};
  block.groups = {};
  for (unsigned i = 0; i < block.threads; ++i) PrepareFiber(block.fibers[i]);
  for (unsigned i = 0; i < block.threads;) {
    threadIdx.x = InOrder(i, block.threads);
    Fiber& fiber = block.fibers[threadIdx.x];
    if (!fiber.CanRun()) {
      ++i;
      continue;
    }
    SwitchFiber(block.scheduler, fiber);
    // It was the last to arrive, which frees those before it.
    if (fiber.CanRun()) i = fiber.waits_at == &block.barrier ? 0 : i / kGroupLanes * kGroupLanes;
  }
  for (unsigned i = 0; i < block.threads; ++i) {
    if (!block.fibers[i].done) throw std::logic_error("threads wait for others that never come");
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
void __syncthreads() { Meet(block.barrier, block.threads); }

double SwapEmulatedLanes(double value, int mask) {
  const unsigned thread = threadIdx.x;
  auto& offered = block.offered[block.fibers[thread].swaps++ % 2];
  offered[thread] = value;
  Meet(block.groups[thread / kGroupLanes], kGroupLanes);
  // As in hardware, a lane outside the group gives the thread its own value.
  const auto partner = thread ^ static_cast<unsigned>(mask);
  return partner / kGroupLanes == thread / kGroupLanes ? offered[partner] : value;
}

void RunEmulatedGrid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
  if (blocks == 0 || threads == 0 || threads > kMostThreads) {
    throw std::logic_error("invalid launch configuration");
  }
  block.threads = threads;
  block.kernel = &kernel;
  gridDim.x = blocks;
  for (unsigned i = 0; i < blocks; ++i) {
    blockIdx.x = InOrder(i, blocks);
    RunEmulatedBlock();
  }
}

}  // namespace peakgate::kernels::gpu
