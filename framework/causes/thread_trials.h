#pragma once

#include "diagnosis/facts.h"
#include "subjects/subject.h"

namespace peakgate {

// Sets today's build against itself with a thread variable changed. Adds the trials that reached a
// verdict to `facts.workload`, which must be set. `measured` is a call's time in the assertion, or
// zero.
void RunThreadTrials(Subject& subject, Seconds measured, const Budget& budget, Facts& facts);

}  // namespace peakgate
