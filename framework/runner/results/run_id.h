#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/tasks.h"
#include "protocol/requests.h"

namespace peakgate {

// Names the run after that process: its id and the moment it started.
inline void JoinRunOf(pid_t process) {
  const std::string id =
      fmt::format("{}-{}", process, ReadProcessStatus(process).value_or(TaskStatus()).start_time);
  ::setenv(kRunVariable, id.c_str(), 1);
}

// The same for all children of one ctest process.
inline void JoinCtestRun() { JoinRunOf(::getppid()); }

}  // namespace peakgate
