#pragma once

#include "subjects/subject.h"

namespace peakgate {

// A command suite's sides hold the file that stands for the command, then its words.

// What is really started for the side.
Command CommandOfSide(const Side& side);

}  // namespace peakgate
