#pragma once

#include "assertions/workers.h"
#include "diagnosis/facts.h"

namespace peakgate {

// Sets today's build against itself with a thread variable changed, in pairs of workers. Adds the
// trials that reached a verdict to `facts.workload`, which must be set. `measured` is a call's time
// in the assertion, or zero.
void RunThreadTrials(Workers& workers, const Assignment& assignment, const Profile& profile,
                     Seconds measured, const Budget& budget, Facts& facts);

}  // namespace peakgate
