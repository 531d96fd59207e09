#pragma once

#include "gate/assertion.h"

namespace peakgate {

// Notes the machine's counters, before the assertion measures.
void StartEvidence(Assertion& assertion);

// Adds the findings that bear on the result, and applies PEAKGATE_FAIL_ON. It throws nothing.
void CompleteResult(Assertion& assertion);

}  // namespace peakgate
