#pragma once

#include <string>

#include "support/scratch_repository.h"

namespace peakgate {

inline constexpr const char* kLargeSuite = "kernels";
inline constexpr const char* kLargeFingerprint = "example-cpu-8c-0123abcd";
inline constexpr const char* kKeyOfEveryRecord = "Kernels.Workload7";
inline constexpr const char* kKeyOfFirstRecord = "Kernels.Retired";

struct HistoryShape {
  int commits = 50000;
  int records = 5000;
  int workloads = 20;     // in each record
  bool squashed = false;  // no record names a commit that exists
};

// A line of commits in one pack, with records committed at even steps, and HEAD checked out.
void BuildLargeHistory(const ScratchRepository& repository, const HistoryShape& shape);

}  // namespace peakgate
