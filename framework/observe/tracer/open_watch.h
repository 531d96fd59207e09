#pragma once

#include <map>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

// Tells whether anything opens one of some files. It is all that can be seen without a tracer.
class OpenWatch {
 public:
  // Passes over those that are missing, or that the system has no watch left for.
  explicit OpenWatch(const std::vector<fs::path>& files);

  // Empty if none was opened.
  fs::path FirstOpened() const;

 private:
  Descriptor events_;
  std::map<int, fs::path> files_;
};

}  // namespace peakgate
