#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "sides/tree/old_program.h"

// What a run of a suite consists of, through ctest or without it.
namespace peakgate {

// Names a file with the only tests that ctest is to be told of, one a line.
inline constexpr const char* kChosenTestsVariable = "PEAKGATE_INTERNAL_CHOSEN_TESTS";

struct SuitePlan {
  // With the keys of the workloads that their baselines have. While recording, only those wanted.
  std::map<std::string, std::vector<std::string>> tests;
  bool needs_rebuild = false;
  bool may_have_gone_tests = false;
};

// Also sets aside the results of other builds. Throws Error for a suite that lists no test.
SuitePlan PlanSuite(const Suite& suite);

// False when one failed, which `progress` is told.
bool RebuildBaselines(const Suite& suite, const Progress& progress);

}  // namespace peakgate
