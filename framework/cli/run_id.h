#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <string>

#include "system/files.h"
#include "system/text.h"

namespace peakgate {

// The same for all children of one ctest process: its id and the moment it started.
inline std::string CtestRunId() {
  const std::string status = TryReadFile(fmt::format("/proc/{}/stat", ::getppid())).value_or("");
  const std::vector<std::string> fields = Split(status.substr(status.rfind(')') + 1), ' ');
  constexpr std::size_t kStartTime = 19;  // counted from the field after the name
  return fmt::format("{}-{}", ::getppid(), fields.size() > kStartTime ? fields[kStartTime] : "0");
}

}  // namespace peakgate
