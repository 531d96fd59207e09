#include "core/system/descendants.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <memory>
#include <random>

#include "base/tasks.h"

namespace peakgate {
namespace {

constexpr int kMarkBits = 62;

std::uint64_t NewMark() {
  thread_local std::random_device random;
  return (std::uint64_t{random()} << 30) ^ random() ^ (std::uint64_t{1} << kMarkBits);
}

// Zero for another user's process.
std::uint64_t MarkOf(pid_t process) {
  rlimit limit{};
  return ::prlimit(process, RLIMIT_LOCKS, nullptr, &limit) == 0 ? limit.rlim_cur : 0;
}

std::vector<pid_t> ProcessesMarked(std::uint64_t mark) {
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(::opendir("/proc"), ::closedir);
  std::vector<pid_t> marked;
  while (const dirent* entry = processes ? ::readdir(processes.get()) : nullptr) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process > 0 && MarkOf(process) == mark) marked.push_back(process);
  }
  return marked;
}

bool HasEnded(pid_t process) {
  const std::optional<TaskStatus> status = ReadProcessStatus(process);
  return !status || status->state == 'Z';
}

// Returns whether any was still alive.
bool KillMarked(std::uint64_t mark, pid_t spared) {
  bool found = false;
  for (const pid_t process : ProcessesMarked(mark)) {
    if (process == spared) continue;
    found |= !HasEnded(process);
    ::kill(process, SIGKILL);
    ::waitpid(process, nullptr, WNOHANG);  // an orphan may have passed to this process
  }
  return found;
}

void EndMarked(std::uint64_t mark, pid_t spared) {
  constexpr int kMostRounds = 5000;  // one that is stuck in the kernel cannot be waited for
  for (int round = 0; round < kMostRounds && KillMarked(mark, spared); ++round) ::usleep(1000);
}

}  // namespace

Descendants::Descendants()
    : mark_(NewMark()),
      clean_up_([](const std::string& mark) { EndMarked(std::stoull(mark), 0); },
                std::to_string(mark_)) {}

Descendants::~Descendants() {
  if (!has_ended_) End();
}

void Descendants::Add(pid_t process) const {
  rlimit limit{};
  if (::prlimit(process, RLIMIT_LOCKS, nullptr, &limit) != 0) return;
  limit.rlim_cur = mark_;
  ::prlimit(process, RLIMIT_LOCKS, &limit, nullptr);
}

std::vector<pid_t> Descendants::Living() const {
  std::vector<pid_t> living = ProcessesMarked(mark_);
  std::erase_if(living, HasEnded);
  return living;
}

void Descendants::End(pid_t spared) {
  EndMarked(mark_, spared);
  has_ended_ = true;
}

bool IsOwnedElsewhere(pid_t process) {
  const std::uint64_t mark = MarkOf(process);
  return mark >> kMarkBits == 1 && mark != MarkOf(0);
}

}  // namespace peakgate
