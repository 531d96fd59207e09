#pragma once

#include <optional>
#include <string>

#include "measurement/description.h"
#include "replay/protocol.h"

// The worker's end of a replay.
namespace peakgate {

// What this process was started for, if it is a worker. Its own children are not.
const std::optional<Assignment>& ThisAssignment();

// Both end the process without running destructors or writing GoogleTest's report.
[[noreturn]] void Serve(const Assignment& assignment, const Description& description);
[[noreturn]] void ReportAbsence(const Assignment& assignment, const Absent& absent);

// Inside a catch block: the type and the text of the exception.
std::string DescribeCurrentException();

}  // namespace peakgate
