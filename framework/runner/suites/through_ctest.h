#pragma once

#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/process.h"

// For the tests that only ctest can run as they were meant: with fixtures, for example.
namespace peakgate {

// Marks, for ctest, the tests that RunSuites wants.
inline constexpr const char* kRecordingLabel = "peakgate-recording";

// The first of the suite's PROPERTIES that only ctest knows; empty if there is none.
std::string PropertyThatNeedsCtest(const Suite& suite);

// Whether ctest would run the suites' tests just as their suite files say. A project may change a
// test after it has been listed.
bool CtestAddsNothing(const std::vector<Suite>& suites);

// Runs the tests that a recording wants, or those that kChosenTestsVariable lists.
ExitStatus RunChosenThroughCtest(const Suite& any);

}  // namespace peakgate
