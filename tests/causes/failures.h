#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/affinity.h"
#include "base/variables.h"
#include "core/results/result.h"
#include "core/system/files.h"

namespace peakgate {

// Whether it failed with that finding first, and each pattern is on some line of its message.
testing::AssertionResult FailsWith(const Result& result, const std::string& id,
                                   const std::vector<std::string>& patterns = {});

// Whether it failed with no serious finding, but for a busy machine, which tests cannot prevent.
testing::AssertionResult FailsHealthy(const Result& result);

bool Finds(const Result& result, const std::string& id);

// Runs one test of a suite that no CMake function knows, in that folder. Returns its last result.
Result RunSuiteIn(const fs::path& folder, const fs::path& suite, const std::string& test,
                  const Variables& variables);

bool CpuHas(const std::string& instruction_set);
// OpenBLAS with one thread and that kernel; by default, the right one for this CPU.
Variables OpenBlasWith(std::string kernel = "");
CpuList FirstCpus(std::size_t count);

}  // namespace peakgate
