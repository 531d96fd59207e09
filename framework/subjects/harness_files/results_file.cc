// Tells a file's format by its content.

#include <algorithm>
#include <array>

#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/harness_files/catch2_xml.h"
#include "subjects/harness_files/harness.h"
#include "subjects/harness_files/nanobench_text.h"
#include "subjects/harness_files/printed_json.h"
#include "subjects/harness_files/readers.h"

namespace peakgate {
namespace {

using harness_files::HasJsonKeys;
using harness_files::StartsWithKey;

bool IsFromPytestBenchmark(std::string_view text) {
  return StartsWithKey(text, {"machine_info"}) ||
         HasJsonKeys(text, {"machine_info", "commit_info"}) ||
         HasJsonKeys(text, {"benchmarks", "fullname", "stats"});
}

bool IsFromNvbench(std::string_view text) {
  return HasJsonKeys(text, {"meta", "nvbench"}) || HasJsonKeys(text, {"devices", "states"});
}

bool IsFromGoogleBenchmark(std::string_view text) {
  return StartsWithKey(text, {"context"}) || HasJsonKeys(text, {"context", "benchmarks"}) ||
         HasJsonKeys(text, {"context", "date"}) || HasJsonKeys(text, {"benchmarks", "cpu_time"}) ||
         text.find("Failed to match any benchmarks") != std::string_view::npos;
}

bool IsFromNanobench(std::string_view text) {
  return HasJsonKeys(text, {"results", "clockResolution"}) ||
         HasJsonKeys(text, {"results", "median(elapsed)"}) ||
         harness_files::HasNanobenchHeader(text);
}

// Those whose files may hold a user's own keys come first.
constexpr std::array<FileHarness, 5> kFileHarnesses = {{
    {"pytest", "pytest-benchmark", IsFromPytestBenchmark, ParsePytestBenchmark, "a call",
     "For a sharper verdict, gate the tests themselves, as a suite of the kind \"pytest\"."},
    {"nvbench", "nvbench", IsFromNvbench, ParseNvbench, "a launch",
     "For a sharper verdict, gate the program itself, as a suite of the kind \"nvbench\"."},
    {"google_benchmark", "Google Benchmark", IsFromGoogleBenchmark, gbench::ParseBenchmarkFile,
     nullptr, "Use --benchmark_repetitions=5 or more or, better, compare the two programs."},
    {"catch2", "Catch2", harness_files::HasCatch2Report, ParseCatch2, "an iteration",
     "For a sharper verdict, gate the program itself, as a suite of the kind \"catch2\"."},
    {"nanobench", "nanobench", IsFromNanobench, ParseNanobench, "a unit of work",
     "For a sharper verdict, gate the program itself, as a suite of the kind \"nanobench\"."},
}};

struct UnreadFormat {
  const char* pattern;
  const char* what;
};

constexpr std::array<UnreadFormat, 12> kUnreadFormats = {{
    {"*is a Catch* host application*", "Catch2's console output; write XML, with -r xml -o FILE"},
    {"*benchmark name*samples*iterations*", "Catch2's console output; write XML, with -r xml"},
    {R"(*"catch2-version"*)", "Catch2's JSON, which has no benchmarks; use -r xml -o FILE"},
    {"*Benchmark *Time *CPU *Iterations*", "Google Benchmark's table; use --benchmark_out=FILE"},
    {"*name,iterations,real_time*", "Google Benchmark's CSV; use --benchmark_out_format=json"},
    {"*Name (time in *", "pytest-benchmark's table; use --benchmark-json=FILE"},
    {"*# Benchmark Results*| Samples |*", "nvbench's Markdown; use --json FILE"},
    {"*<testsuite*", "JUnit XML, which has no benchmarks"},
    {R"(*"results"*"command"*)", "hyperfine's JSON, which is not read; use compare --shell"},
    {R"(*"commit_hash"*"env_name"*)", "asv's JSON, which is not read; gate the suite itself"},
    {R"(*"benchmarks"*"runs"*)", "pyperf's JSON, which is not read"},
    {R"(*"primaryMetric"*)", "JMH's JSON, which is not read"},
}};

[[noreturn]] void RefuseFormat(std::string_view text, const std::string& name) {
  if (Trim(text).empty()) throw Error("{}: is empty, as when no benchmark ran", name);
  RefuseZeroBytes(text, name);
  for (const auto& [pattern, what] : kUnreadFormats) {
    if (MatchesPattern(text, pattern)) throw Error("{}: is {}", name, what);
  }
  throw Error(
      "{}: is of an unknown format. These are read: the JSON of Google Benchmark, nvbench and "
      "pytest-benchmark, Catch2's XML, and nanobench's table, JSON and CSV",
      name);
}

}  // namespace

const FileHarness& HarnessOf(const gbench::BenchmarkFile& file) {
  return *std::find_if(kFileHarnesses.begin(), kFileHarnesses.end(),
                       [&](const FileHarness& harness) { return file.kind == harness.kind; });
}

gbench::BenchmarkFile ReadResultsFile(const fs::path& path) {
  const std::string text = DecodeText(ReadFile(path), path);
  for (const FileHarness& harness : kFileHarnesses) {
    if (!harness.wrote(text)) continue;
    gbench::BenchmarkFile file = harness.parse(text, path);
    if (file.benchmarks.empty()) {
      throw Error("{}: is from {}, but holds no benchmark; did a filter leave them all out?",
                  path.string(), harness.title);
    }
    return file;
  }
  RefuseFormat(text, path);
}

}  // namespace peakgate
