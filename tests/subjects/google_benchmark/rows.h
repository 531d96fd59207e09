#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/system/text.h"

// Files laid out as Google Benchmark writes them.
namespace peakgate::gbench {

inline std::string RowText(const std::string& name, double real, double cpu,
                           const std::string& more = "", const std::string& unit = "ns") {
  return fmt::format(
      "    {{\n      \"name\": \"{0}\",\n      \"run_name\": \"{0}\",\n{3}"
      "      \"iterations\": 1000,\n      \"real_time\": {1:e},\n      \"cpu_time\": {2:e},\n"
      "      \"time_unit\": \"{4}\"\n    }}",
      name, real, cpu, more.empty() ? "" : fmt::format("      {},\n", more), unit);
}

inline std::string FileText(const std::vector<std::string>& rows, const std::string& version = "") {
  return fmt::format(
      "{{\n  \"context\": {{\n    \"executable\": \"./bench\",\n{}    \"num_cpus\": 8,\n"
      "    \"load_avg\": [0.05,1.5,2]\n  }},\n  \"benchmarks\": [\n{}\n  ]\n}}\n",
      version.empty() ? "" : fmt::format("    \"library_version\": \"{}\",\n", version),
      Join(rows, ",\n"));
}

}  // namespace peakgate::gbench
