#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <ctime>

#include "core/system/json.h"
#include "protocol/requests.h"
#include "reports/benchmark_json.h"

namespace peakgate::gbench {
namespace {

Json ExportedContext() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return {{"date", fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(std::time(nullptr)))},
          {"host_name", host.data()},
          {"executable", "peakgate"},
          {"num_cpus", ::sysconf(_SC_NPROCESSORS_ONLN)},
          {"caches", Json::array()},
          {"json_schema_version", 1}};
}

// All the results of one workload. The time is that of its comparison, where it has one.
Json ExportedRow(const std::string& name, std::size_t index,
                 const std::vector<const Result*>& results) {
  const Result* timed = nullptr;
  const Result* worst = results.front();
  for (const Result* result : results) {
    if (result->figures.seconds() && (timed == nullptr || result->assertion == kNoRegression)) {
      timed = result;
    }
    if (result->verdict == Verdict::kFail) worst = result;
  }
  Json row = {{"name", name},
              {"family_index", index},
              {"per_family_instance_index", 0},
              {"run_name", name},
              {"run_type", "iteration"},
              {"repetitions", 1},
              {"repetition_index", 0},
              {"threads", 1}};
  if (timed == nullptr) {
    const bool failed = worst->verdict == Verdict::kFail;
    row[failed ? "error_occurred" : "skipped"] = true;
    row[failed ? "error_message" : "skip_message"] = worst->summary;
  }
  row["iterations"] = timed == nullptr ? 0 : 1;
  const double nanoseconds = timed == nullptr ? 0 : 1e9 * *timed->figures.seconds();
  row["real_time"] = nanoseconds;
  row["cpu_time"] = nanoseconds;
  row["time_unit"] = "ns";
  for (const Result* result : results) {
    const Figures& figures = result->figures;
    const Figures counters{.ratio = {figures.ratio.value},
                           .share = {figures.share.value},
                           .flops = {.per_second = figures.flops.per_second},
                           .bytes = {.per_second = figures.bytes.per_second},
                           .items_per_second = figures.items_per_second};
    for (const auto& [counter, value] : ByName(counters)) {
      if (std::isfinite(value)) row[counter] = value;
    }
  }
  row["label"] = NameOf(worst->verdict);
  return row;
}

}  // namespace

std::string FormatAsBenchmarkJson(const std::vector<Result>& results) {
  std::map<std::string, std::map<std::string, std::vector<const Result*>>> by_name_and_suite;
  for (const Result& result : results) {
    by_name_and_suite[KeyOf(result.test, result.workload)][result.suite].push_back(&result);
  }
  Json rows = Json::array();
  for (const auto& [name, suites] : by_name_and_suite) {
    for (const auto& [suite, own] : suites) {
      rows.push_back(ExportedRow(suites.size() == 1 ? name : fmt::format("{}.{}", suite, name),
                                 rows.size(), own));
    }
  }
  return FormatJson({{"context", ExportedContext()}, {"benchmarks", rows}});
}

}  // namespace peakgate::gbench
