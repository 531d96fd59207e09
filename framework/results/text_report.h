#pragma once

#include <set>
#include <string>
#include <vector>

#include "results/result.h"

namespace peakgate {

struct ReportInput {
  std::vector<Result> results;
  std::vector<std::string> gone;          // workloads that only a baseline still has
  std::set<std::string> advisory_suites;  // their failures are findings about the host
};

// Whether a result outside the advisory suites failed.
bool HasFailure(const ReportInput& input);

// One table, then the failures in full, then the counts.
std::string FormatTextReport(const ReportInput& input);

}  // namespace peakgate
