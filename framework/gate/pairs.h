#pragma once

#include <optional>
#include "store/records/lookup.h"
#include "subjects/subject.h"

namespace peakgate {

// Takes pairs until the change is known or the budget ends. The pair is the unit, because each
// process has its own bias. A verdict waits for a LongerLook. A pass goes on while it is unclear
// whether it lies above `watched_ratio`. Throws WorkerFault.
Comparison RunPairs(PairSource& source, const MetricDescriptor& metric, double tolerance,
                    const Budget& budget, Clock& clock,
                    std::optional<double> watched_ratio = std::nullopt);

// Takes pairs until the interval reaches no further than `precision` from the ratio, or the budget
// ends. It judges nothing.
Comparison RunPairsForRatio(PairSource& source, const MetricDescriptor& metric, double precision,
                            const Budget& budget, Clock& clock);

// RunPairs for two sides of a subject.
Comparison CompareSides(Subject& subject, const Side& old_side, const Side& new_side,
                        double tolerance, const Budget& budget, PairOptions options = {});

// The same without the longer look, for an experiment on the typical call.
Comparison CompareBriefly(Subject& subject, const Side& old_side, const Side& new_side,
                          double tolerance, const Budget& budget, PairOptions options = {});

// A neighbour can starve a workload's other threads for its whole warm-up, so the record has a say.
inline PairOptions PairOptionsFor(const std::optional<RecordedBaseline>& record) {
  return {.may_pin = !record || record->figures.cores <= 1};
}

inline bool IsWorse(Change change) {
  return change == Change::kSlower || change == Change::kStalls || change == Change::kFirstCall;
}

inline bool IsPass(Change change) { return change != Change::kUnknown && !IsWorse(change); }

// Whether a few short pairs would miss what it has seen.
inline bool HasStalls(const Comparison& comparison) {
  return comparison.needs_long_pairs || comparison.judgement.change == Change::kStalls;
}

}  // namespace peakgate
