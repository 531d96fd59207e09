#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "subjects/google_benchmark/benchmark_file.h"

// nanobench's Markdown tables and its CSV, amid other output. Names are not yet numbered.
namespace peakgate::harness_files {

std::string NanobenchName(std::string_view title, std::string_view name);

bool HasNanobenchHeader(std::string_view text);

std::vector<gbench::Benchmark> ReadNanobenchTables(std::string_view text, const std::string& name);
std::vector<gbench::Benchmark> ReadNanobenchCsv(std::string_view text, const std::string& name);

}  // namespace peakgate::harness_files
