#pragma once

#include <functional>
#include "base/budget.h"
#include "causes/explanation.h"
#include "core/settings/settings.h"

namespace peakgate {

// The time that the search may take, after a measurement of that length.
Budget StartBudgetForCauses(const Settings& settings, Seconds measuring);

// Runs one step of the search. Whatever goes wrong in it becomes a note, so that the verdict and
// the other steps stand. `what` is its subject: "The workload could not be traced".
void Attempt(Explanation& explanation, const char* what, const std::function<void()>& step);

}  // namespace peakgate
