#pragma once

#include <map>
#include <string>
#include "core/settings/suite.h"
#include "core/system/process.h"
#include "sides/rebuild/relocation.h"
#include "store/git/repository.h"

// Today's suite, put onto an old commit's code.
namespace peakgate {

// As cmake/PeakgateTodaysTest.cmake names it.
inline constexpr const char* kTodaysTestTarget = "peakgate_todays_suite";

struct TodaysTest {
  std::string recipe;                        // CMake code that adds the target
  std::map<std::string, std::string> files;  // the test's own, by their path from the root
};

// Takes the suite's sources and what they include, as far as those are test code. All else stays
// the commit's, or the code under test would be compared with itself. Throws Error.
TodaysTest FindTodaysTest(const Repository& repository, const std::string& commit,
                          const Suite& today);

std::string HashOf(const TodaysTest& test);

// Writes it into the exported commit, and has `configure` use it.
void AddTodaysTest(const TodaysTest& test, const Checkout& old, Command& configure);

// Whether a file is test code, by its path from the root and by what it includes.
bool IsTestCode(const std::string& name, const std::string& content);

}  // namespace peakgate
