#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "core/settings/suite.h"

// Runs whole suites in this process, each test as ctest would launch it.
namespace peakgate {

// One of so many equal parts of the tests, counted from 1.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;
};

// From "2/4". Throws Error.
Shard ParseShard(const std::string& text);

struct TestChoice {
  std::string filter = "*";
  std::string label;  // that the suite must have
  Shard shard;
  std::string only_test;  // by its exact name
};

// What is printed of each test.
enum class Verbosity {
  kQuiet,
  kFailures,  // a line and, unless its results say it all, its output
  kAll,
};

struct SuiteRun {
  std::size_t matched = 0;  // tests, in all shards together
  std::size_t ran = 0;
  bool failed = false;
  std::vector<Result> results;  // none while recording
};

// Throws Error for a suite that cannot be listed.
SuiteRun RunSuites(const std::vector<Suite>& suites, const TestChoice& choice,
                   Verbosity verbosity = Verbosity::kFailures);

}  // namespace peakgate
