#include "observe/profiler/thread_state.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include "base/descriptor.h"
#include "base/small_files.h"
#include "base/strings.h"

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

std::optional<ThreadState> StateOfStopped(const Thread& thread) {
  user_regs_struct all{};
  iovec place{&all, sizeof all};
  if (::ptrace(PTRACE_GETREGSET, thread.id, NT_PRSTATUS, &place) != 0) return std::nullopt;
  ThreadState state;
#if defined(__x86_64__)
  state.address = all.rip;
  state.registers = {all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp,
                     all.r8,  all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15};
#elif defined(__aarch64__)
  state.address = all.pc;
  state.registers.assign(std::begin(all.regs), std::end(all.regs));
  state.registers.push_back(all.sp);
#else
  return std::nullopt;
#endif
  state.stack_pointer = state.registers[kStackPointerRegister];
  CopyStack(thread, state);
  return state;
}

// False where it has ended instead. This process's own child is left for its owner to reap.
bool AwaitStop(const Thread& thread, pid_t own_child, siginfo_t& info) {
  const auto id = static_cast<id_t>(thread.id);
  if (TEMP_FAILURE_RETRY(::waitid(P_PID, id, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL)) != 0)
    return false;
  if (info.si_code == CLD_TRAPPED) return true;
  // Another's is not seen by its parent until its tracer has waited for it.
  if (thread.id != own_child) ::waitid(P_PID, id, &info, WEXITED | WNOHANG | __WALL);
  return false;
}

}  // namespace

std::optional<ThreadState> ReadThreadState(const Thread& thread, pid_t own_child) {
  if (!thread.runs) return StateOfBlocked(thread);
  // Stopped on its way out, a main thread is reported although its process lives on.
  if (::ptrace(PTRACE_SEIZE, thread.id, nullptr, PTRACE_O_TRACEEXIT) != 0) return std::nullopt;
  ::ptrace(PTRACE_INTERRUPT, thread.id, nullptr, nullptr);
  siginfo_t info{};
  if (!AwaitStop(thread, own_child, info)) return std::nullopt;
  std::optional<ThreadState> state = StateOfStopped(thread);
  // A signal that it was about to take is handed back.
  const std::intptr_t signal = (info.si_status >> 8) == 0 ? info.si_status : 0;
  // It fails where the thread has been killed in the meantime, and stops once more on its way out.
  while (::ptrace(PTRACE_DETACH, thread.id, nullptr, signal) != 0 &&
         AwaitStop(thread, own_child, info)) {
  }
  return state;
}

}  // namespace peakgate
