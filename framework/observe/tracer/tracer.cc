#include "observe/tracer/tracer.h"

#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include "core/system/error.h"
#include "observe/tracer/call_reader.h"
#include "protocol/channel.h"

namespace peakgate {
namespace {

constexpr int kTraceOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                              PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                              PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

bool InstallFilter(const std::vector<sock_filter>& filter) {
  // NOLINTNEXTLINE(*-const-cast): the kernel only reads it
  const sock_fprog program{static_cast<std::uint16_t>(filter.size()),
                           const_cast<sock_filter*>(filter.data())};
  const auto install = [&] { return ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0; };
  return install() || (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install());
}

// The tracer's own process.
class TraceLoop {
 public:
  TraceLoop(const Guard& guard, int requests, int log) : reader_(guard, log), requests_(requests) {}

  [[noreturn]] void Run() {
    sigset_t signals;
    ::sigemptyset(&signals);
    ::sigaddset(&signals, SIGCHLD);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    std::array<pollfd, 2> files = {
        {{requests_, POLLIN, 0}, {::signalfd(-1, &signals, 0), POLLIN, 0}}};
    while (reader_.is_sound() && TEMP_FAILURE_RETRY(::poll(files.data(), files.size(), -1)) > 0) {
      if (files[0].revents != 0 && !Attach()) break;
      signalfd_siginfo signal{};
      if (files[1].revents == 0 || ::read(files[1].fd, &signal, sizeof signal) < 0) continue;
      int status = 0;
      for (pid_t thread = 0;
           reader_.is_sound() && (thread = ::waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
        Handle(thread, status);
      }
    }
    EndAll();
    ::_exit(0);
  }

 private:
  // False once the tool has hung up.
  bool Attach() {
    pid_t process = 0;
    if (::recv(requests_, &process, sizeof process, 0) != sizeof process) return false;
    const int error = ::ptrace(PTRACE_SEIZE, process, 0, kTraceOptions) == 0 ? 0 : errno;
    if (error == 0) threads_.insert(process);
    return ::send(requests_, &error, sizeof error, MSG_NOSIGNAL) == sizeof error;
  }

  void Handle(pid_t thread, int status) {
    if (!WIFSTOPPED(status)) return static_cast<void>(threads_.erase(thread));
    threads_.insert(thread);
    const int event = status >> 16;
    int signal = event == 0 ? WSTOPSIG(status) : 0;
    auto request = PTRACE_CONT;
    std::uint64_t message = 0;
    if (event != 0) ::ptrace(PTRACE_GETEVENTMSG, thread, 0, &message);
    if (event == PTRACE_EVENT_SECCOMP) {
      const CallReader::Next next = reader_.BeforeCall(Tracee(thread), message);
      if (next == CallReader::Next::kStopAll) return;
      if (next == CallReader::Next::kAwaitResult) request = PTRACE_SYSCALL;
    } else if (signal == (SIGTRAP | 0x80)) {
      reader_.AfterCall(Tracee(thread));
      signal = 0;
    } else if (event == PTRACE_EVENT_EXEC) {
      // A thread that starts a program takes its process's id.
      if (static_cast<pid_t>(message) != thread) threads_.erase(static_cast<pid_t>(message));
      reader_.AfterExec(thread);
    } else if (event == PTRACE_EVENT_EXIT) {
      reader_.BeforeExit(thread);
    } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
      request = PTRACE_LISTEN;  // it stays stopped, as the signal asks
    }
    ::ptrace(request, thread, 0, signal);
  }

  // The kernel drops the call that a killed thread was stopped in.
  void EndAll() const {
    for (const pid_t thread : threads_) ::kill(thread, SIGKILL);
    int status = 0;
    for (pid_t thread = 0; (thread = TEMP_FAILURE_RETRY(::waitpid(-1, &status, __WALL))) > 0;) {
      if (!WIFSTOPPED(status)) continue;
      ::kill(thread, SIGKILL);
      ::ptrace(PTRACE_CONT, thread, 0, 0);
    }
  }

  CallReader reader_;
  int requests_;
  std::set<pid_t> threads_;
};

bool TryToTrace() {
  const std::vector<sock_filter> filter = MakeCallFilter(TraceDepth::kContents);
  const pid_t child = ::fork();
  if (child == 0) {
    const bool traces = ::ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && InstallFilter(filter);
    ::_exit(traces ? 0 : 1);
  }
  int status = 1;
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (child > 0 && WIFSTOPPED(status)) {  // by a signal that was meant for the whole group
    ::kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
    return true;
  }
  return status == 0;
}

}  // namespace

bool CanTrace() {
  static const bool kCan = TryToTrace();
  return kCan;
}

Tracer::Tracer(const Guard& guard, TraceDepth depth) : filter_(MakeCallFilter(depth)) {
  auto [ours, theirs] = MakeSocketPair();
  pid_ = ::fork();
  if (pid_ < 0) throw Error("cannot start a process: {}", ErrnoText(errno));
  if (pid_ == 0) {
    try {
      CloseAllFilesBut({theirs.get(), log_.get()});
      TraceLoop(guard, theirs.get(), log_.get()).Run();
    } catch (...) {
      ::_exit(1);  // which ends the run too
    }
  }
  requests_ = std::move(ours);
}

void Tracer::Follow(Command& command) const {
  command.before_exec = this;
  // LeakSanitizer must trace the process itself.
  std::string& options = command.variables["LSAN_OPTIONS"];
  options += options.empty() ? "detect_leaks=0" : ":detect_leaks=0";
}

bool Tracer::Run() const {
  ::prctl(PR_SET_PTRACER, pid_);  // where Yama admits only ancestors
  const pid_t self = ::getpid();
  int error = EPIPE;
  if (::send(requests_.get(), &self, sizeof self, MSG_NOSIGNAL) == sizeof self) {
    ::recv(requests_.get(), &error, sizeof error, 0);
  }
  errno = error;
  return error == 0 && InstallFilter(filter_);
}

const FileUse& Tracer::Read() {
  std::array<char, 16384> block{};
  for (ssize_t count = 0;
       (count = ::pread(log_.get(), block.data(), block.size(), log_offset_)) > 0;) {
    log_offset_ += count;
    unread_.append(block.data(), static_cast<std::size_t>(count));
    std::size_t start = 0;
    for (std::size_t end = 0; (end = unread_.find('\0', start)) != std::string::npos;
         start = end + 1) {
      use_.Add(static_cast<FileEvent>(unread_[start]), unread_.substr(start + 1, end - start - 1));
    }
    unread_.erase(0, start);
  }
  return use_;
}

const FileUse& Tracer::Finish() {
  if (requests_) {
    ::shutdown(requests_.get(), SHUT_RDWR);
    requests_.Close();
    int status = 1;
    TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
    if (status != 0) use_.is_known = false;
  }
  return Read();
}

}  // namespace peakgate
