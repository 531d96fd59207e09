#pragma once

#include "measurement/budget.h"
#include "measurement/profile.h"

namespace peakgate {

// Warms the workload up in this process. Throws Error when its body does nothing, uses more cores
// than it declares, or works outside its stream: no verdict on such a workload could be trusted.
Profile TakeFirstLook(Sampler& sampler, const Budget& budget);

// A longer look, for before failing on the count of cores.
Profile LookAgain(Sampler& sampler);

}  // namespace peakgate
