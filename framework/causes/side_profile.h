#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>
#include "diagnosis/facts.h"
#include "diagnosis/profiling/hotspots.h"
#include "gate/assertion.h"

namespace peakgate {

// A workload as one further process showed it.
struct SideProfile {
  Observation seen;
  std::optional<Trace> trace;
  std::vector<Hotspot> hotspots;
};

// Runs the side, with a trace where the subject can take one. `call` is a call's time as it was
// measured, or zero.
SideProfile ProfileSide(const Assertion& assertion, const Side& side, Seconds duration,
                        Seconds call, Symbols& symbols);
SideProfile ProfileOf(const Assertion& assertion, const Side& side, TracedRun run,
                      Symbols& symbols);

// The share of the time of each function that answers for some, and of each file by its name.
std::map<std::string, double> SharesByOwner(const std::vector<Hotspot>& hotspots);
std::map<std::string, double> SharesByFile(const std::vector<Hotspot>& hotspots);

// All but the machine's load and the GPUs.
Facts FactsOfSide(const Assertion& assertion, const Side& side, const SideProfile& profile);
// The same of today's whole program.
Facts FactsOfProgram(const Assertion& assertion);

// Today's suite as it would be described had the side's program been built in its place.
Suite SuiteOfSide(const Suite& today, const Side& side);

}  // namespace peakgate
