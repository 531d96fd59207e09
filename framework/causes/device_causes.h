#pragma once

#include "causes/explanation.h"
#include "diagnosis/facts.h"
#include "diagnosis/finding.h"
#include "gate/assertion.h"

namespace peakgate {

// Today's program, with the GPUs as the assertion saw them.
Facts DeviceFactsOf(const Assertion& assertion);

// Why a GPU could not be had, or could not run the code.
Findings ExplainDeviceFault(const Assertion& assertion);

// For a test that failed an ordinary check: what keeps its GPUs from running its code.
void FindDeviceCauses(const Assertion& assertion, Explanation& explanation);

}  // namespace peakgate
