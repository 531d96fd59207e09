#pragma once

#include <optional>

#include "core/settings/suite.h"
#include "core/system/json.h"
#include "subjects/subject.h"

namespace peakgate {

// The side's command, with peakgate's client in it. `task` tells the client what else it must know:
//   report   a file for what it has found, where it follows no orders
//   scratch  a folder for what the harness writes
//   calls, seconds   of a trial run, at the least
//   is_slow  whether today's call takes as long as one of asv's samples
Command PythonCommand(const Suite& suite, const Side& side, Json task);

}  // namespace peakgate
