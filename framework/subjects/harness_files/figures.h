#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "subjects/google_benchmark/benchmark_file.h"

// From the figures that a harness prints to a Benchmark. These harnesses have one clock.
namespace peakgate::harness_files {

// A number of zero or more, whose digits may be grouped in threes: "1,234.5", or "1.234,5".
std::optional<double> ParseFigure(std::string_view text, char decimal_mark = '.');

// The same, or an Error that starts with `what`: "r.csv:3: the batch".
double RequireFigure(std::string_view text, const std::string& what, char decimal_mark = '.');

struct Statistics {
  double seconds = 0;
  std::optional<double> deviation_seconds;  // without it, the time counts as one repetition
  double repetitions = 1;
};

gbench::Benchmark FromStatistics(const std::string& name, const Statistics& statistics);
gbench::Benchmark FromSamples(const std::string& name, const std::vector<double>& seconds);

// Gives a repeated name its number.
void NumberNames(std::vector<gbench::Benchmark>& benchmarks);

}  // namespace peakgate::harness_files
