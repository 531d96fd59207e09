// pytest-benchmark's JSON. Its times are seconds of one call. A test that failed is not in it.

#include "core/system/encoding.h"
#include "core/system/json_field.h"
#include "subjects/harness_files/figures.h"
#include "subjects/harness_files/printed_json.h"
#include "subjects/harness_files/readers.h"

namespace peakgate::harness_files {
namespace {

gbench::Benchmark PytestBenchmarkFrom(const JsonField& test) {
  const std::string name = test["fullname"].Text();
  const JsonField stats = test["stats"];
  if (!stats["data"].json().empty()) {
    std::vector<double> seconds;
    for (const JsonField& round : stats["data"].Elements()) seconds.push_back(round.Number());
    return FromSamples(name, seconds);
  }
  // As from the rounds themselves: a few disturbed ones would swamp the standard deviation.
  constexpr double kDeviationsInIqr = 1.349;
  const double rounds = stats["rounds"].Number();
  return FromStatistics(
      name, {.seconds = stats["median"].Number(),
             .deviation_seconds =
                 rounds < 5 ? stats["stddev"].Number() : stats["iqr"].Number() / kDeviationsInIqr,
             .repetitions = rounds});
}

// A project's hook may put anything here, so nothing is required.
void ReadMachineInfo(const Json& report, gbench::BenchmarkFile& file) {
  const auto at = [&](const std::string& way) {
    const Json::json_pointer pointer("/machine_info/" + way);
    return report.contains(pointer) ? report.at(pointer) : Json();
  };
  if (const Json node = at("node"); node.is_string()) file.host_name = node.get<std::string>();
  if (const Json count = at("cpu/count"); count.is_number_unsigned()) file.cpus = count.get<int>();
  for (const char* key : {"cpu/brand", "cpu/brand_raw"}) {
    if (const Json brand = at(key); brand.is_string()) file.processor = brand.get<std::string>();
  }
}

}  // namespace
}  // namespace peakgate::harness_files

namespace peakgate {

gbench::BenchmarkFile ParsePytestBenchmark(std::string_view bytes, const std::string& name) {
  const Json report =
      harness_files::FindJsonReport(DecodeText(bytes, name), {"machine_info", "benchmarks"}, name);
  gbench::BenchmarkFile file{.kind = "pytest"};
  for (const JsonField& test : JsonField(report, {.name = name})["benchmarks"].Elements()) {
    file.benchmarks.push_back(harness_files::PytestBenchmarkFrom(test));
  }
  harness_files::NumberNames(file.benchmarks);
  harness_files::ReadMachineInfo(report, file);
  return file;
}

}  // namespace peakgate
