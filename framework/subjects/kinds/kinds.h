#pragma once

#include <memory>
#include <set>
#include <string>
#include "core/results/result.h"
#include "store/project/project.h"
#include "subjects/subject.h"

// The one place that tells the kinds of program apart.
namespace peakgate {

// The names of the suite's perf tests, from its binary.
std::set<std::string> ListTests(const Suite& suite);
// The same where `start` is how the binary is started.
std::set<std::string> ListTests(const Suite& suite, const Command& start);

// Also those that TEST_FILTER, or a filter among its arguments, leaves out.
std::set<std::string> ListTestsUnfiltered(Suite suite);

bool IsDisabled(const std::string& test);

// For replaying, outside its test, the workload that gave this result. `test_time` is how long that
// test took. The project must outlive the subject.
std::unique_ptr<Subject> OpenSubject(const Project& project, const Result& result,
                                     const Command& today, Seconds test_time);

}  // namespace peakgate
