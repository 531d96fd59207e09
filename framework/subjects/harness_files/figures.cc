#include "subjects/harness_files/figures.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::harness_files {
namespace {

gbench::Repetition RepetitionOf(double seconds) {
  return {.real_seconds = seconds, .cpu_seconds = seconds, .iterations = 1};
}

// Empty unless each separator has three digits after it.
std::string Ungrouped(std::string_view whole) {
  constexpr std::string_view kDigits = "0123456789";
  std::size_t at = whole.find_first_not_of(kDigits);
  std::string digits(whole.substr(0, at));
  if (at >= whole.size()) return digits;
  if (at == 0 || at > 3 || whole.starts_with('0')) return "";
  while (at < whole.size()) {
    const std::size_t start = std::min(whole.find_first_of(kDigits, at), whole.size());
    const std::string_view separator = whole.substr(at, start - at);
    at = std::min(whole.find_first_not_of(kDigits, start), whole.size());
    if (at - start != 3 || !MatchesFilter(separator, ",:.:': :\u00a0:\u202f:\u2019")) return "";
    digits += whole.substr(start, 3);
  }
  return digits;
}

}  // namespace

std::optional<double> ParseFigure(std::string_view text, char decimal_mark) {
  text = Trim(text);
  const std::size_t end =
      std::min({text.find(decimal_mark), text.find_first_of("eE"), text.size()});
  const std::string whole = Ungrouped(text.substr(0, end));
  if (whole.empty()) return std::nullopt;
  std::string rest(text.substr(end));
  if (rest.starts_with(decimal_mark)) rest.front() = '.';
  return ParseNumber(whole + rest);
}

double RequireFigure(std::string_view text, const std::string& what, char decimal_mark) {
  if (const std::optional<double> figure = ParseFigure(text, decimal_mark)) return *figure;
  throw Error("{} is \"{:.40}\"; it must be a number, zero or more{}", what, Printable(Trim(text)),
              text.find(',') == std::string_view::npos ? "" : ". Run the program with LC_ALL=C");
}

gbench::Benchmark FromStatistics(const std::string& name, const Statistics& statistics) {
  gbench::Benchmark benchmark{.name = name};
  benchmark.aggregates["median"] = RepetitionOf(statistics.seconds);
  if (statistics.deviation_seconds) {
    benchmark.aggregates["stddev"] = RepetitionOf(*statistics.deviation_seconds);
    benchmark.aggregated = static_cast<int>(std::clamp(statistics.repetitions, 1.0, 1e9));
  }
  return benchmark;
}

gbench::Benchmark FromSamples(const std::string& name, const std::vector<double>& seconds) {
  gbench::Benchmark benchmark{.name = name};
  for (const double sample : seconds) benchmark.repetitions.push_back(RepetitionOf(sample));
  return benchmark;
}

void NumberNames(std::vector<gbench::Benchmark>& benchmarks) {
  std::map<std::string, int> uses;
  std::set<std::string> taken;
  for (gbench::Benchmark& benchmark : benchmarks) {
    const std::string name = benchmark.name;
    do {
      benchmark.name = gbench::NumberedName(name, ++uses[name]);
    } while (!taken.insert(benchmark.name).second);
  }
}

}  // namespace peakgate::harness_files
