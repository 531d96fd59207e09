#pragma once

#include <string>
#include <vector>

#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

// Pure functions from facts to findings. For a traced workload, the rules on code count only the
// functions and libraries in which its time goes.
namespace peakgate {

// All the rules below, ranked, with printable text.
Findings Diagnose(const Facts& facts);

Findings FindUnoptimizedBuild(const Facts& facts);    // program
Findings FindNarrowIsa(const Facts& facts);           // program, host.machine
Findings FindBlasFallbackKernel(const Facts& facts);  // program, host.machine, variables
Findings FindOversubscription(const Facts& facts);    // program, host, variables, workload
Findings FindCpuContended(const Facts& facts);        // host, workload
Findings FindGpuArchMismatch(const Facts& facts);     // program, gpus
Findings FindGpuUnavailable(const Facts& facts);      // program, gpus
Findings FindGpuOccupied(const Facts& facts);         // gpus
Findings FindHostBound(const Facts& facts);           // gpus
Findings FindGpuThrottled(const Facts& facts);        // gpus
Findings FindPcieDegraded(const Facts& facts);        // gpus

// Side by side, or by turns.
bool RunsSeveralThreads(const WorkloadFacts& workload);

// The threads that want a CPU of their own. A pool that sleeps between short regions is seldom seen
// side by side, least of all on a busy machine, so it counts once a smaller one has proven faster.
int CompetingThreads(const WorkloadFacts& workload);

// The settings worth a trial for a workload that runs several threads, likeliest first. Only
// `variable`, `value` and `pool_size` are set.
std::vector<ThreadTrial> ThreadTrialsFor(const Facts& facts);

}  // namespace peakgate
