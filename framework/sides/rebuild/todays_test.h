#pragma once

#include <map>
#include <string>

#include "core/settings/suite.h"
#include "core/system/process.h"
#include "sides/rebuild/relocation.h"

namespace peakgate {

// Today's suite, put onto an old commit's code.

// As cmake/PeakgateTodaysTest.cmake names it.
inline constexpr const char* kTodaysTestTarget = "peakgate_todays_suite";

// Contents by their path from the root; see TestFiles.
using TestSources = std::map<std::string, std::string>;

std::string HashOf(const TestSources& sources);
void WriteTestSources(const TestSources& sources, const Checkout& old);

// CMake code that adds the target. Throws Error.
std::string RecipeOf(const Suite& today);
// Writes it into the exported commit, and has `configure` use it.
void AddRecipe(const std::string& recipe, const Checkout& old, Command& configure);

}  // namespace peakgate
