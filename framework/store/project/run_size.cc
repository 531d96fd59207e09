#include "store/project/run_size.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr const char* kCountExtension = ".count";

// Beside the suite files, which CMake clears when a suite goes.
fs::path CountFileOf(const Suite& suite) {
  return SuiteFileOf(suite).replace_extension(kCountExtension);
}

}  // namespace

void NoteAssertionsOf(const Suite& suite, std::size_t count) {
  const std::string text = std::to_string(count);
  if (TryReadFile(CountFileOf(suite)) != text) WriteFileAtomically(CountFileOf(suite), text);
}

int AssertionsInRun(const Project& project) {
  return Remember(project, "assertions", [&] {
    constexpr double kMost = 1e7;
    double sum = 0;
    std::error_code absent;
    for (const auto& entry :
         fs::directory_iterator(CountFileOf(project.suite).parent_path(), absent)) {
      if (entry.path().extension() != kCountExtension) continue;
      sum += ParseNumber(ReadSmallFile(entry.path())).value_or(0);
    }
    return static_cast<int>(std::clamp(sum, 1.0, kMost));
  });
}

}  // namespace peakgate
