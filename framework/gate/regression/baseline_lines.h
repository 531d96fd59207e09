#pragma once

#include <string>
#include "gate/assertion.h"
#include "sides/old_side.h"

// What a result says of its baseline, whatever is compared.
namespace peakgate {

std::string DescribeCommit(const Baseline& baseline);  // "1a2b3c4d5e (3 commits back)"
ResultBaseline ResultBaselineOf(const Baseline& baseline);

// How to record this test alone: a command or, in CI, the job to run.
std::string AcceptCommand(const Assertion& assertion);
// The same for a workload that has no baseline yet.
std::string RecordNewCommand(const Assertion& assertion);

void AddBaselineNotes(Assertion& assertion, const Baseline& baseline, const OldSide& old_side);
// For a result that ended without a baseline, in a project where it could have one.
void MarkAsNew(Assertion& assertion);

}  // namespace peakgate
