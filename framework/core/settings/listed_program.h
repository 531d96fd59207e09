#pragma once

#include "core/settings/suite.h"

// The built program of a suite that peakgate.json lists.
namespace peakgate {

// Such a program is in one suite only, which is found from its path, in the suite file beside it.
inline bool FindsItsSuite(const Suite& suite) {
  return suite.kind == "googletest" || suite.kind == "google_benchmark";
}

// Writes that file, as CMake does for its suites, once there is a program. For a command, it writes
// the file that stands for it.
void DescribeListedProgram(const Suite& suite);

// Throws Error unless the build has made all that the suite's entry names.
void RequireListedFiles(const Suite& suite);

}  // namespace peakgate
