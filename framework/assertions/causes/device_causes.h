#pragma once

#include "devices/gpu_facts.h"
#include "diagnosis/facts.h"
#include "diagnosis/finding.h"
#include "settings/suite.h"

namespace peakgate {

// This process's program, with the GPUs as an assertion saw them.
Facts DeviceFactsOf(const Suite& suite, const GpuFacts& gpus);

// Why a GPU could not be had, or could not run the code.
Findings ExplainDeviceFault(const Suite& suite, const GpuFacts& gpus);

}  // namespace peakgate
