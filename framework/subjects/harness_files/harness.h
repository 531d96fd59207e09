#pragma once

#include <string>
#include <string_view>

#include "subjects/google_benchmark/benchmark_file.h"

namespace peakgate {

// A harness whose files can be read, and how messages speak of it.
struct FileHarness {
  const char* kind;   // of its suites
  const char* title;  // "Catch2"
  bool (*wrote)(std::string_view text);
  gbench::BenchmarkFile (*parse)(std::string_view bytes, const std::string& name);
  const char* per;     // what a time is of; null where each benchmark chooses
  const char* advice;  // for a sharper verdict than two files give
};

const FileHarness& HarnessOf(const gbench::BenchmarkFile& file);

}  // namespace peakgate
