#include "base/tasks.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <charconv>
#include <cstdlib>
#include "base/small_files.h"
#include "base/strings.h"

namespace peakgate {
namespace {

std::string TextOfProcess(pid_t process, const char* file) {
  return ReadSmallFile(Printf("/proc/%d/%s", process, file));
}

std::string TextOfThread(pid_t thread, const char* file) {
  return ReadSmallFile(Printf("/proc/self/task/%d/%s", thread, file));
}

std::uint64_t CountIn(const std::vector<std::string>& fields, std::size_t index) {
  return index < fields.size() ? std::strtoull(fields[index].c_str(), nullptr, 10) : 0;
}

}  // namespace

// glibc has gettid only from 2.30 on.
pid_t ThisThreadId() { return static_cast<pid_t>(::syscall(SYS_gettid)); }

std::vector<pid_t> OwnThreads() {
  std::vector<pid_t> threads;
  DIR* folder = ::opendir("/proc/self/task");
  if (folder == nullptr) return threads;
  while (const dirent* task = ::readdir(folder)) {
    const auto id = static_cast<pid_t>(std::strtol(task->d_name, nullptr, 10));
    if (id > 0) threads.push_back(id);
  }
  ::closedir(folder);
  return threads;
}

std::optional<TaskStatus> ParseTaskStatus(std::string_view text) {
  // Fields as proc(5) numbers them.
  constexpr std::size_t kState = 3;
  constexpr std::size_t kStartTime = 22;
  constexpr std::size_t kLastCpu = 39;
  // "id (name) state ..."; the name may itself hold brackets and spaces.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const std::vector<std::string> fields = Split(text.substr(close + 1), ' ');
  if (fields.size() <= kLastCpu - kState) return std::nullopt;
  return TaskStatus{std::string(text.substr(open + 1, close - open - 1)), fields.front().front(),
                    CountIn(fields, kStartTime - kState),
                    static_cast<int>(CountIn(fields, kLastCpu - kState))};
}

std::optional<TaskStatus> ReadProcessStatus(pid_t process) {
  return ParseTaskStatus(TextOfProcess(process, "stat"));
}

std::optional<TaskStatus> ReadThreadStatus(pid_t own_thread) {
  return ParseTaskStatus(TextOfThread(own_thread, "stat"));
}

SchedulerTimes ParseSchedulerTimes(std::string_view text) {
  std::array<std::int64_t, 2> counts{};
  const char* end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, counts[0]).ptr;
  if (rest != end) std::from_chars(rest + 1, end, counts[1]);
  return {std::chrono::nanoseconds(counts[0]), std::chrono::nanoseconds(counts[1])};
}

SchedulerTimes ReadMainThreadTimes(pid_t process) {
  return ParseSchedulerTimes(TextOfProcess(process, "schedstat"));
}

SchedulerTimes ReadThreadTimes(pid_t own_thread) {
  return ParseSchedulerTimes(TextOfThread(own_thread, "schedstat"));
}

}  // namespace peakgate
