#pragma once

#include <string>
#include <vector>

#include "core/settings/finding_table.h"
#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

// Pure functions from facts to findings. For a traced workload, the rules on code count only the
// functions and libraries in which its time goes.
namespace peakgate {

// All the rules of the table of findings, ranked.
Findings Diagnose(const Facts& facts);

// Each rule by itself, such as FindNarrowIsa(facts).
#define PEAKGATE_DECLARE_RULE(id, name, rule, ...) Findings rule(const Facts& facts);
PEAKGATE_FINDINGS(PEAKGATE_DECLARE_RULE)
#undef PEAKGATE_DECLARE_RULE

// One for each kind of regression among them.
Findings FindingsOfRegressions(const std::vector<KernelChange>& changes);

// Side by side, or by turns.
bool RunsSeveralThreads(const WorkloadFacts& workload);

// The threads that want a CPU of their own. A pool that sleeps between short regions is seldom seen
// side by side, least of all on a busy machine, so it counts once a smaller one has proven faster.
int CompetingThreads(const WorkloadFacts& workload);

// The settings worth a trial for a workload that runs several threads, likeliest first. Only
// `variable`, `value` and `pool_size` are set.
std::vector<ThreadTrial> ThreadTrialsFor(const Facts& facts);

// What keeps a workload from the hardware's limit, the largest gain first.
Findings FindGapCauses(const GapFacts& facts);

}  // namespace peakgate
