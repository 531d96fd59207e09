#include "observe/profiler/thread_state.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include "base/descriptor.h"
#include "base/small_files.h"
#include "base/strings.h"
#include "observe/profiler/stopped_thread.h"

namespace peakgate {
namespace {

void CopyStack(const Thread& thread, ThreadState& state) {
  constexpr std::size_t kMostBytes = 32 << 10;
  const Descriptor memory(
      ::open(fmt::format("/proc/{}/mem", thread.id).c_str(), O_RDONLY | O_CLOEXEC));
  state.stack.resize(kMostBytes);
  const ssize_t size = ::pread(memory.get(), state.stack.data(), kMostBytes,
                               static_cast<off_t>(state.stack_pointer));
  state.stack.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
}

std::optional<ThreadState> StateOfBlocked(const Thread& thread) {
  // "running", or the call's number, its arguments, the stack pointer and the address.
  const std::vector<std::string> words =
      Split(ReadSmallFile(fmt::format("/proc/{}/task/{}/syscall", thread.process, thread.id)), ' ');
  if (words.size() < 3) return std::nullopt;
  const auto call = std::strtoll(words.front().c_str(), nullptr, 10);
  ThreadState state{.address = std::strtoull(words.back().c_str(), nullptr, 16),
                    .stack_pointer = std::strtoull(words[words.size() - 2].c_str(), nullptr, 16),
                    .awaits_others = call == SYS_futex || call == SYS_wait4 || call == SYS_waitid};
  CopyStack(thread, state);
  return state;
}

}  // namespace

std::optional<ThreadState> ReadThreadState(const Thread& thread, pid_t own_child,
                                           const std::function<void()>& read_more) {
  if (!thread.runs) {
    read_more();
    return StateOfBlocked(thread);
  }
  const StoppedThread stopped(thread, own_child);
  const std::optional<Registers> registers = stopped.Read();
  if (!registers) return std::nullopt;
  ThreadState state{registers->address, registers->values[kStackPointerRegister],
                    registers->values};
  read_more();
  CopyStack(thread, state);
  return state;
}

}  // namespace peakgate
