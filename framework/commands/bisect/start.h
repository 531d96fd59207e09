#pragma once

#include <string>
#include <vector>
#include "commands/bisect/gate_run.h"
#include "store/project/project.h"

// How `peakgate bisect`, `history` and `why` begin. Each function throws Error.
namespace peakgate::bisect {

std::string RequireHead(const Project& project);

// Of the revision that --from names.
std::string ForkPointOf(const Repository& repository, const std::string& revision,
                        const std::string& head);

// The commit that the gate has compared the workload with.
std::string BaselineOf(const Repository& repository, const Result& workload);

// Those that fit the name; one at least.
std::vector<Result> ReplayableWorkloads(const ChosenTest& chosen,
                                        const std::vector<Result>& results);

// The one that was named, or else the one that regressed most.
Result ChooseWorkload(const ChosenTest& chosen, const std::vector<Result>& results);

// Whether only its changed test has made it slower. Otherwise the gate has judged today's test.
bool FailsByItsTest(const Result& workload);

// A hash of all that the figures depend on, besides the commits.
std::string ContextOf(const Project& project, const GateRun& gate);

// The rebuild layer speaks of the baseline, which most commits here are not.
void ShowBuildProgress(const std::string& line);

}  // namespace peakgate::bisect
