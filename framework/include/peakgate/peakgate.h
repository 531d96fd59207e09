#pragma once

#include "peakgate/assertions.h"
#include "peakgate/do_not_optimize.h"
#include "peakgate/gpu.h"
#include "peakgate/machine.h"
#include "peakgate/measure.h"
#include "peakgate/sweep.h"
#include "peakgate/workload.h"
