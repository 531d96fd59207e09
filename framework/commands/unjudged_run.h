#pragma once

#include <string>
#include <vector>

#include "commands/commands.h"
#include "runner/suites/suite_run.h"
#include "store/recording/capture.h"

namespace peakgate {

// Runs the tests for that purpose, in place of judging them. The build's own results and the
// records stay as they are.
SuiteRun RunUnjudged(const BuildChoice& build, const std::vector<Suite>& suites,
                     const std::string& tests, RecordingRequest::Purpose purpose);

}  // namespace peakgate
