#pragma once

#include "protocol/requests.h"

namespace peakgate {

// Notes the answer in the running test, and gives its figures to GoogleTest as properties.
void TakeVerdict(const VerdictAnswer& answer);

// Whether workers have run before the tests, for an exclusive-process GPU.
bool HasReplayedAhead();

}  // namespace peakgate
