#include "core/system/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct Launch {
  const char* program;
  char* const* arguments;
  char* const* variables;
  const char* directory;
  ChildOptions options;
  const BeforeExec* before_exec;
  pid_t parent;
  int error_pipe;
  sigset_t mask;
};

bool Redirect(int from, int to) {
  // So it is when this process started without that stream; dup2 would leave close-on-exec set.
  if (from == to) return ::fcntl(to, F_SETFD, 0) == 0;
  return from < 0 || ::dup2(from, to) >= 0;
}

// Runs on the parent's memory, so it makes system calls and nothing else.
[[noreturn]] __attribute__((no_sanitize("address"))) void BecomeChild(const Launch& launch) {
  const ChildOptions& options = launch.options;
  if (options.joins != nullptr) options.joins->Add(0);
  // SIGKILL also ends a child that is stopped at that moment.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == launch.parent &&
      (!options.own_group || ::setpgid(0, 0) == 0) && Redirect(options.input, STDIN_FILENO) &&
      Redirect(options.output, STDOUT_FILENO) && Redirect(options.errors, STDERR_FILENO) &&
      (options.inherited < 0 || ::fcntl(options.inherited, F_SETFD, 0) == 0) &&
      (*launch.directory == '\0' || ::chdir(launch.directory) == 0) &&
      (launch.before_exec == nullptr || launch.before_exec->Run())) {
    ::sigprocmask(SIG_SETMASK, &launch.mask, nullptr);
    ::execve(launch.program, launch.arguments, launch.variables);
  }
  const int cause = errno;
  [[maybe_unused]] const ssize_t written = ::write(launch.error_pipe, &cause, sizeof cause);
  ::_exit(127);
}

// posix_spawn cannot ask for a signal on the parent's death, and fork would copy the page tables
// of a large set-up and run the fork handlers of its BLAS.
__attribute__((noinline)) pid_t Spawn(const Launch& launch) {
  const pid_t pid = ::vfork();        // NOLINT(*.insecureAPI.vfork,*-unsafe-functions)
  if (pid == 0) BecomeChild(launch);  // NOLINT(clang-analyzer-unix.Vfork)
  return pid;
}

std::size_t SizeOf(const Descriptor& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
}

}  // namespace

PipeEnds MakePipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", ErrnoText(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string FindProgram(const Command& command) {
  const std::string& name = command.arguments.at(0);
  if (name.find('/') != std::string::npos) return name;
  const auto path = command.variables.find("PATH");
  for (const std::string& folder :
       Split(path == command.variables.end() ? "/usr/bin:/bin" : path->second, ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  throw Error("cannot run {}: it is not in PATH; install it", name);
}

std::string Describe(const ExitStatus& status) {
  if (status.signal == 0) return fmt::format("exited with status {}", status.code);
  return fmt::format("was killed by signal {} ({})", status.signal, ::strsignal(status.signal));
}

Child::Child(const Command& command, const ChildOptions& options) : own_group_(options.own_group) {
  const std::string program = FindProgram(command);
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(variables);
  PipeEnds pipe = MakePipe();
  Launch launch{program.c_str(),
                argv.data(),
                envp.data(),
                command.directory.c_str(),
                options,
                command.before_exec,
                ::getpid(),
                pipe.writer.get(),
                {}};
  if (options.ends_descendants) launch.options.joins = &descendants_.emplace();

  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &launch.mask);
  pid_ = Spawn(launch);
  int cause = errno;
  ::pthread_sigmask(SIG_SETMASK, &launch.mask, nullptr);
  pipe.writer.Close();
  if (pid_ > 0 && TEMP_FAILURE_RETRY(::read(pipe.reader.get(), &cause, sizeof cause)) <= 0) return;
  if (pid_ > 0) Wait();
  throw Error("cannot run {}{}: {}", program,
              command.directory.empty() ? "" : " in " + command.directory.string(),
              ErrnoText(cause));
}

Child::Child(pid_t orphan) : pid_(orphan), own_group_(true), descendants_(std::in_place) {
  descendants_->Add(orphan);
}

Child::~Child() {
  Signal(SIGKILL);
  Wait();
}

ExitStatus Child::Wait() {
  if (status_) return *status_;
  if (descendants_) {
    // Until the child is reaped its id cannot be reused, so the rest of its group is safe to end.
    AwaitExit();
    Signal(SIGKILL);
    descendants_->End(pid_);
    descendants_.reset();
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0)) < 0) {
    status_ = ExitStatus{.code = -1};
  } else if (WIFSIGNALED(status)) {
    status_ = ExitStatus{.signal = WTERMSIG(status)};
  } else {
    status_ = ExitStatus{.code = WEXITSTATUS(status)};
  }
  return *status_;
}

bool Child::HasExited() const {
  siginfo_t info{};
  return status_ ||
         ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

void Child::AwaitExit() const {
  siginfo_t info{};
  if (!status_)
    TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT));
}

ProcessTotals Child::AwaitTotals() const {
  siginfo_t info{};
  rusage usage{};
  // Only the raw call gives the totals without reaping the process.
  TEMP_FAILURE_RETRY(::syscall(SYS_waitid, P_PID, pid_, &info, WEXITED | WNOWAIT, &usage));
  const auto seconds = [](const timeval& time) {
    return Seconds(time.tv_sec + 1e-6 * time.tv_usec);
  };
  return {.cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime),
          .waits = static_cast<double>(usage.ru_nvcsw),
          .page_faults = static_cast<double>(usage.ru_minflt + usage.ru_majflt),
          .peak_bytes = 1024.0 * static_cast<double>(usage.ru_maxrss)};
}

bool Child::AwaitExit(Seconds patience) const {
  const Stopwatch stopwatch(RealClock());
  while (!HasExited()) {
    if (stopwatch.Elapsed() > patience) return false;
    std::this_thread::sleep_for(std::clamp(stopwatch.Elapsed() / 20, Seconds(1e-4), Seconds(0.01)));
  }
  return true;
}

void Child::Signal(int signal) const {
  if (!status_) ::kill(own_group_ ? -pid_ : pid_, signal);
}

void Child::Stop() const {
  if (status_) return;
  Signal(SIGSTOP);
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT));
}

void Child::Resume() const { Signal(SIGCONT); }

Captured RunCaptured(const Command& command, std::string_view input) {
  const Descriptor in = MakeMemoryFile();
  const Descriptor out = MakeMemoryFile();
  const Descriptor err = MakeMemoryFile();
  if (!WriteAll(in.get(), input) || ::lseek(in.get(), 0, SEEK_SET) != 0) {
    throw Error("cannot pass input to {}: {}", command.arguments.at(0), ErrnoText(errno));
  }
  Child child(command, {.input = in.get(), .output = out.get(), .errors = err.get()});
  const ExitStatus status = child.Wait();
  return {status, ReadMemoryFile(out), ReadMemoryFile(err)};
}

Captured RunCapturedWithin(const Command& command, Seconds patience, const std::string& name) {
  constexpr Seconds kStep{0.05};
  const Descriptor in = MakeMemoryFile();
  const Descriptor out = MakeMemoryFile();
  const Descriptor err = MakeMemoryFile();
  Child child(command,
              {.input = in.get(), .output = out.get(), .errors = err.get(), .own_group = true});
  for (Seconds waited{}; !child.AwaitExit(kStep); waited += kStep) {
    if (SizeOf(out) + SizeOf(err) > kMaxTextFileBytes) {
      throw Error("{} printed more than the limit of {}", name, FormatBytes(kMaxTextFileBytes));
    }
    if (waited > patience) {
      throw Error("{} hung: it did not end in {}", name, FormatSeconds(patience.count()));
    }
  }
  const ExitStatus status = child.Wait();
  return {status, ReadMemoryFile(out), ReadMemoryFile(err)};
}

ExitStatus RunStreaming(const Command& command,
                        const std::function<void(std::string_view)>& on_line) {
  const Descriptor nothing = MakeMemoryFile();
  PipeEnds pipe = MakePipe();
  Child child(command,
              {.input = nothing.get(), .output = pipe.writer.get(), .errors = pipe.writer.get()});
  pipe.writer.Close();
  std::string pending;
  std::array<char, 4096> block;
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe.reader.get(), block.data(), block.size()));
    if (count <= 0) break;
    pending.append(block.data(), static_cast<std::size_t>(count));
    for (std::size_t end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
      on_line(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
    }
  }
  if (!pending.empty()) on_line(pending);
  return child.Wait();
}

void AdoptOrphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

void SetSurroundings(const Variables& variables, const fs::path& directory) {
  const Variables before = CurrentVariables();
  for (const auto& [name, value] : before) {
    if (!variables.contains(name)) ::unsetenv(name.c_str());
  }
  for (const auto& [name, value] : variables) {
    const auto old = before.find(name);
    if (old == before.end() || old->second != value) ::setenv(name.c_str(), value.c_str(), 1);
  }
  std::error_code deleted;
  fs::current_path(directory, deleted);
}

fs::path ThisExecutable() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace peakgate
