#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/variables.h"
#include "commands/commands.h"
#include "core/results/result.h"
#include "core/settings/suite.h"

// One run of the test as the gate runs it. It tells what bisecting cannot know otherwise: the
// workloads, their baselines and tolerances, and the variables and folder that ctest gives.
namespace peakgate::bisect {

struct ChosenTest {
  Suite suite;
  std::string test;
  std::string workload;                      // from a name such as "Blas.Dgemm [small]"
  const MetricDescriptor* metric = nullptr;  // from one such as "Blas.Dgemm @allocations"
};

// Brings the suites up to date, and finds `<target>.Suite.Test` or `Suite.Test` among them. Throws
// Error unless exactly one has it.
ChosenTest ChooseTest(const BuildChoice& build, std::string name);

struct GateRun {
  std::vector<Result> results;
  Variables variables;
  fs::path directory;
  Seconds time{};
};

// `base` is a commit to compare with, or empty for the usual baseline.
GateRun RunGate(const ChosenTest& chosen, const std::string& base);

// Applies entries of ctest's ENVIRONMENT_MODIFICATION property, such as "PATH=path_list_append:/x".
Variables Modified(const Variables& variables, const std::vector<std::string>& modifications);

}  // namespace peakgate::bisect
