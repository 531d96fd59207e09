#include "observe/profiler/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>

namespace peakgate {

StoppedThread::StoppedThread(const Thread& thread, pid_t own_child)
    : id_(thread.id), own_child_(own_child) {
  // Stopped on its way out, a main thread is reported although its process lives on.
  if (::ptrace(PTRACE_SEIZE, id_, nullptr, PTRACE_O_TRACEEXIT) != 0) return;
  ::ptrace(PTRACE_INTERRUPT, id_, nullptr, nullptr);
  AwaitStop();
}

StoppedThread::~StoppedThread() {
  const std::intptr_t signal = signal_;
  // It fails where the thread has been killed in the meantime, and stops once more on its way out.
  while (is_stopped_ && ::ptrace(PTRACE_DETACH, id_, nullptr, signal) != 0) AwaitStop();
}

// False where it has ended instead.
bool StoppedThread::AwaitStop() {
  const auto id = static_cast<id_t>(id_);
  siginfo_t info{};
  is_stopped_ = false;
  if (TEMP_FAILURE_RETRY(::waitid(P_PID, id, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL)) != 0)
    return false;
  if (info.si_code != CLD_TRAPPED) {
    // Another's is not seen by its parent until its tracer has waited for it.
    if (id_ != own_child_) ::waitid(P_PID, id, &info, WEXITED | WNOHANG | __WALL);
    return false;
  }
  event_ = info.si_status >> 8;
  signal_ = event_ == 0 ? info.si_status : 0;
  return is_stopped_ = true;
}

std::optional<Registers> StoppedThread::Read() const {
  user_regs_struct all{};
  iovec place{&all, sizeof all};
  if (!is_stopped_ || ::ptrace(PTRACE_GETREGSET, id_, NT_PRSTATUS, &place) != 0)
    return std::nullopt;
#if defined(__x86_64__)
  return Registers{all.rip,
                   {all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8,
                    all.r9, all.r10, all.r11, all.r12, all.r13, all.r14, all.r15},
                   static_cast<std::int64_t>(all.orig_rax) >= 0};
#elif defined(__aarch64__)
  Registers registers{all.pc, {std::begin(all.regs), std::end(all.regs)}};
  registers.values.push_back(all.sp);
  return registers;
#else
  return std::nullopt;
#endif
}

bool StoppedThread::Step() {
  if (!is_stopped_ || signal_ != 0 || event_ == PTRACE_EVENT_EXIT) return false;
  // An interruption that came too late to stop it may still be due, and precedes the step.
  do {
    if (::ptrace(PTRACE_SINGLESTEP, id_, nullptr, nullptr) != 0 || !AwaitStop()) return false;
  } while (event_ == PTRACE_EVENT_STOP);
  if (signal_ != SIGTRAP) return false;
  signal_ = 0;
  return true;
}

}  // namespace peakgate
