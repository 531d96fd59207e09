#pragma once

#include <functional>
#include <string>
#include <vector>

#include "assertions/assertion.h"
#include "diagnosis/host.h"

namespace peakgate {

struct Evidence {
  const Description* workload = nullptr;  // of a speed-up, the one that should be fast
  std::string worker_key;                 // under which a worker serves it
  CpuCounters counters;                   // at the start
  Seconds waited{};                       // for a CPU, by all threads, before the start
  std::vector<Difference> changes;        // since the record, for a failure that rests on it
};

// The time that the search may take, after a measurement of that length.
Budget StartInquiryBudget(const Settings& settings, Seconds measuring);

// Runs one step of the search. Whatever goes wrong in it becomes a note, so that the verdict and
// the other steps stand. `what` is its subject: "The workload could not be traced".
void Attempt(Result& result, const char* what, const std::function<void()>& step);

}  // namespace peakgate
