#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "store/project/project.h"
#include "store/records/lookup.h"

// Workloads that a baseline has and today's build has not. Their gates no longer hold anything.
namespace peakgate {

// The test of the results that `peakgate gone` writes.
inline constexpr const char* kGoneTest = "peakgate.gone";

// The keys whose test is disabled or no longer in the program. `tests` are today's.
std::vector<std::string> KeysWithoutTest(const Project& project,
                                         const std::map<std::string, Baseline>& baselines,
                                         const std::set<std::string>& tests);

// The keys of the test's workloads.
std::vector<std::string> KeysOfTest(const std::map<std::string, Baseline>& baselines,
                                    const std::string& test);

// The keys among `expected` that a test did not reach, though it ran to its end.
std::vector<std::string> KeysNotReached(std::vector<std::string> expected,
                                        const std::vector<Result>& results_of_test);

// Whether one that today's build lacks has no other name now, and would run here if the code were
// still the baseline's. A record from other hardware does not tell, so the old program is asked.
bool IsGone(const Project& project, const std::string& key, const Baseline& recorded);

}  // namespace peakgate
