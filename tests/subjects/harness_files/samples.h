#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/system/text.h"
#include "subjects/harness_files/readers.h"
#include "support/error_text.h"

namespace peakgate {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// "name = 1.25 ms", "name: error: ..." or "name: skip: ..." for each benchmark.
inline std::vector<std::string> LinesOf(const gbench::BenchmarkFile& file) {
  std::vector<std::string> lines;
  for (const gbench::Benchmark& one : file.benchmarks) {
    if (one.Ran()) {
      lines.push_back(one.name + " = " + FormatSeconds(gbench::Summarize(one).seconds));
    } else {
      lines.push_back(one.name + (one.error ? ": error: " + *one.error : ": skip: " + *one.skip));
    }
  }
  return lines;
}

inline gbench::BenchmarkFile ReadAsFile(const std::string& text) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "f", text);
  return ReadResultsFile(folder.path() / "f");
}

inline std::string RefusalOf(const std::string& text) {
  return ErrorTextOf([&] { ReadAsFile(text); });
}

}  // namespace peakgate
