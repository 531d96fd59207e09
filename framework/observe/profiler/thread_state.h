#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>
#include "observe/profiler/process_tree.h"

namespace peakgate {

// All that it takes to unwind the stack of another process's thread, once that has gone on.
struct ThreadState {
  std::uint64_t address = 0;  // of the next instruction
  std::uint64_t stack_pointer = 0;
  std::vector<std::uint64_t> registers;  // by DWARF's numbers; empty for a blocked thread
  std::string stack;                     // from the stack pointer up
  bool awaits_others = false;            // it is blocked until another thread or a child is done
};

#if defined(__aarch64__)
inline constexpr int kStackPointerRegister = 31;
#else
inline constexpr int kStackPointerRegister = 7;
#endif

// Stops a running thread for a moment. A blocked one is left alone, since to stop it could break
// the call that it is in. Nothing where the thread has ended, or the system forbids ptrace.
// `read_more` is called while it stands still.
std::optional<ThreadState> ReadThreadState(const Thread& thread, pid_t own_child,
                                           const std::function<void()>& read_more);

}  // namespace peakgate
