#include "observe/profiler/process_tree.h"

#include <fmt/format.h>
#include "base/strings.h"
#include "base/tasks.h"
#include "core/system/files.h"

namespace peakgate {

std::vector<Thread> ThreadsBelow(pid_t root) {
  std::vector<Thread> threads;
  std::vector<pid_t> processes = {root};
  for (std::size_t i = 0; i < processes.size(); ++i) {
    std::error_code gone;
    for (fs::directory_iterator task(fmt::format("/proc/{}/task", processes[i]), gone), end;
         !gone && task != end; task.increment(gone)) {
      const std::optional<TaskStatus> status =
          ParseTaskStatus(ReadSmallFile(task->path() / "stat"));
      if (!status || status->state == 'Z' || status->state == 'X') continue;
      threads.push_back({processes[i], std::stoi(task->path().filename()), status->state == 'R'});
      for (const std::string& child : Split(ReadSmallFile(task->path() / "children"), ' ')) {
        processes.push_back(std::stoi(child));
      }
    }
  }
  return threads;
}

}  // namespace peakgate
