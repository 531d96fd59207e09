#include "observe/tracer/open_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

namespace peakgate {

OpenWatch::OpenWatch(const std::vector<fs::path>& files)
    : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const fs::path& file : files) {
    std::error_code absent;
    if (fs::is_regular_file(file, absent))
      files_[::inotify_add_watch(events_.get(), file.c_str(), IN_OPEN)] = file;
  }
}

fs::path OpenWatch::FirstOpened() const {
  for (inotify_event event{}; ::read(events_.get(), &event, sizeof event) == sizeof event;) {
    if ((event.mask & IN_OPEN) != 0 && files_.contains(event.wd)) return files_.at(event.wd);
  }
  return {};
}

}  // namespace peakgate
