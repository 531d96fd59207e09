#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "observe/profiler/process_tree.h"

namespace peakgate {

struct Registers {
  std::uint64_t address = 0;          // of the next instruction
  std::vector<std::uint64_t> values;  // by DWARF's numbers
  bool is_in_system_call = false;
};

// Holds a running thread of another process still, by ptrace, and lets it go on when it ends.
class StoppedThread {
 public:
  // `own_child` is left for its owner to reap.
  StoppedThread(const Thread& thread, pid_t own_child);
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;
  ~StoppedThread();

  // Nothing where the thread has ended, or the system forbids ptrace.
  std::optional<Registers> Read() const;
  // Lets it run one instruction, which must be no system call. False where something else came up.
  bool Step();

 private:
  bool AwaitStop();

  pid_t id_;
  pid_t own_child_;
  bool is_stopped_ = false;
  std::intptr_t signal_ = 0;  // that it was about to take
  int event_ = 0;
};

}  // namespace peakgate
