#pragma once

#include <set>
#include <string>

#include "subjects/kind.h"

namespace peakgate {

// Throws Error for a kind that is missing or unknown.
const SuiteKind& KindOf(const Suite& suite);

// The names of the suite's perf tests, from its binary.
std::set<std::string> ListTests(const Suite& suite);
// The same where `start` is how the binary is started.
std::set<std::string> ListTests(const Suite& suite, const Command& start);
// Of a kind that lists none.
std::string OnlyTestOf(const Suite& suite);
// Also those that TEST_FILTER, or a filter among its arguments, leaves out.
std::set<std::string> ListTestsUnfiltered(Suite suite);

bool IsDisabled(const std::string& test);

}  // namespace peakgate
