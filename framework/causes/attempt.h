#pragma once

#include <functional>
#include "base/budget.h"
#include "causes/explanation.h"
#include "core/settings/settings.h"

namespace peakgate {

// The time that the search may take, after a measurement of that length.
Budget StartBudgetForCauses(const Settings& settings, Seconds measuring);

// Runs one step of the search. Whatever goes wrong in it is noted, so that the verdict and the
// other steps stand.
void Attempt(Explanation& explanation, SearchStep step, const std::function<void()>& run);

}  // namespace peakgate
