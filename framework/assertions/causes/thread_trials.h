#pragma once

#include "assertions/workers.h"
#include "diagnosis/facts.h"

namespace peakgate {

// Sets today's build against itself with a thread variable changed, in pairs of workers as for a
// regression. Adds the trials that reached a verdict to `facts.workload`, which must be set.
void RunThreadTrials(Workers& workers, const Assignment& assignment, Seconds call_cost,
                     const Budget& budget, Facts& facts);

}  // namespace peakgate
