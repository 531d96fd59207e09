#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/process.h"

// For the tests that only ctest can run as they were meant: with fixtures, for example.
namespace peakgate {

// Marks, for ctest, the tests that RunSuites wants.
inline constexpr const char* kRecordingLabel = "peakgate-recording";

// By name, each with a clause on why. ctest is asked, since a project may change a test after it
// has been listed.
std::map<std::string, std::string> SuitesThatNeedCtest(const std::vector<Suite>& suites);

// Runs the tests that kChosenTestsVariable lists.
ExitStatus RunChosenThroughCtest(const Suite& any);

}  // namespace peakgate
