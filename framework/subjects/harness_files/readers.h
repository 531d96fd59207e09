#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "subjects/google_benchmark/benchmark_file.h"

// The results of other harnesses. Each reader passes over the program's own output, and throws an
// Error that starts with `name`. A parsed file may hold no benchmarks.
namespace peakgate {

// The XML reporter's, of v2 or v3. A name is "TEST CASE/SECTION/.../BENCHMARK".
gbench::BenchmarkFile ParseCatch2(std::string_view bytes, const std::string& name);

// Each test case once, in order. Throws if the program crashed, since cases may then be missing.
std::vector<std::string> Catch2CasesWithBenchmarks(std::string_view xml, const std::string& name);

// The Markdown tables, and the JSON and CSV templates. A name is "title/name", without the default
// title. A time is that of one unit, as in the table. Text with none of them has no benchmarks.
gbench::BenchmarkFile ParseNanobench(std::string_view bytes, const std::string& name);

// From --json. A name is "benchmark/state", and a time the mean cold GPU time.
gbench::BenchmarkFile ParseNvbench(std::string_view bytes, const std::string& name);

// From --benchmark-json or --benchmark-save. A name is the test's node id.
gbench::BenchmarkFile ParsePytestBenchmark(std::string_view bytes, const std::string& name);

// Any of these or Google Benchmark's, told by content. It has at least one benchmark.
gbench::BenchmarkFile ReadResultsFile(const fs::path& path);

}  // namespace peakgate
