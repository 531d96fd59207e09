#pragma once

#include <string>

#include "reports/findings/words.h"
#include "reports/verdicts/result_of.h"

namespace peakgate {

// The parts of ResultOf.

// A result while it is written.
struct Wording {
  const Assertion& assertion;
  const Evidence& evidence;
  const Judgement& judgement;
  Result& result;

  // `predicate` follows the workload's key: "reaches 15% of peak; 80% is required".
  void Say(const std::string& predicate, const std::string& brief) const;
  // For a stopping rule that did not decide, or never started.
  void SayUndecided(const std::string& so_far, Seconds elapsed) const;
  void AddFinding(ResultFinding finding) const;
  // One that the verdict itself makes.
  void AddFinding(FindingId id, double likelihood, std::string cause, std::string fix) const;
};

// "1a2b3c4d5e (3 commits back)"
std::string DescribeBaseline(const BaselineEvidence& against);

// Where a side gave no amount. Returns false for any other reason.
bool WordMissingAmount(const Wording& wording, const Observation& old_side,
                       const Observation& new_side);
void WordComparison(const Wording& wording);
void WordStoredNumbers(const Wording& wording);
void WordFiles(const Wording& wording);
void AddAmounts(Result& result, const MetricDescriptor& metric, double old_amount,
                double new_amount);

// All that rests on a baseline, or on the lack of one.
void WordRegression(const Wording& wording);
void WordLimit(const Wording& wording);
void WordSweep(const Wording& wording, const LimitEvidence& limit);
// For the plot, once the figures are there.
void AddSweepPoints(const Wording& wording);

}  // namespace peakgate
