#pragma once

#include <elfutils/libdwfl.h>
#include <memory>
#include <string>
#include <vector>
#include "observe/profiler/thread_state.h"

namespace peakgate {

struct CodeAddress {
  std::string file;           // empty for code in no file
  std::uint64_t address = 0;  // as in that file; for a caller, inside its call instruction
};

// Unwinds the stacks of one process, by the tables in its files.
class Unwinder {
 public:
  explicit Unwinder(pid_t process);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder() = default;

  // The innermost first. There is at least one.
  std::vector<CodeAddress> FramesOf(const ThreadState& state);
  CodeAddress PlaceOf(std::uint64_t address);

 private:
  static const Dwfl_Thread_Callbacks kCallbacks;
  static int AddFrame(Dwfl_Frame* frame, void* self);
  Dwfl_Module* ModuleAt(std::uint64_t address) const;
  CodeAddress Locate(std::uint64_t address) const;

  pid_t process_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  const ThreadState* state_ = nullptr;  // while it is unwound
  std::vector<CodeAddress> frames_;
};

}  // namespace peakgate
