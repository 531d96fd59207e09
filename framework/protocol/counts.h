#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include "peakgate/metric.h"
#include "protocol/codec.h"

namespace peakgate {

constexpr const char* NameOf(Metric metric) {
  constexpr std::array kNames = {"allocations", "allocated bytes", "peak memory", "instructions",
                                 "first call"};
  return kNames.at(static_cast<std::size_t>(metric));
}

// Of a workload's metric, in the store and for a worker: "Parser.Parse @allocations".
inline std::string MetricKey(const std::string& workload_key, Metric metric) {
  return workload_key + " @" + NameOf(metric);
}

// Has a worker count what its workload does, in place of timing it.
struct CountOrder {
  Metric metric = Metric::kAllocations;
  int calls = 0;             // to take the mean of; zero lets the worker choose
  std::uint32_t layout = 1;  // places the heap and the stack
  bool traces = false;       // also tell where the metric's amount comes from
};

// Of one call. What has not been counted is empty.
struct Counts {
  int calls = 0;
  std::optional<double> allocations;
  std::optional<double> allocated_bytes;
  std::optional<double> peak_bytes;
  std::optional<double> instructions;  // under Valgrind, the tool reads them from its files
  std::optional<double> page_faults;
  std::optional<double> first_call_seconds;
  std::string why_not;          // a clause, where the order's metric could not be counted
  bool lacks_hardware = false;  // then nothing that could be installed or changed would help
  std::string trace;
};

void Map(Codec& codec, CountOrder& order);
void Map(Codec& codec, Counts& counts);

}  // namespace peakgate
