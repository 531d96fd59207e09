#pragma once

#include "subjects/subject.h"

namespace peakgate {

// What is really started for a side's command. That of a command line holds the file that stands
// for it, and then its words.
Command CommandToStart(const Suite& suite, Command command);

}  // namespace peakgate
