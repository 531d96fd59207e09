#pragma once

#include <string>
#include <vector>

#include "assertions/assertion.h"
#include "assertions/workers.h"
#include "measurement/profile.h"
#include "replay/comparison.h"
#include "replay/old_side.h"

// The parts of EXPECT_NO_REGRESSION.
namespace peakgate {

struct Regression {
  Assertion& assertion;
  const Baseline& baseline;
  const OldSide& old_side;
  Sampler& sampler;
  Profile profile;
  double tolerance = 0;
  const Budget& budget;
};

void JudgeByReplay(const Regression& regression, bool one_at_a_time);
void JudgeByStoredNumbers(const Regression& regression, const std::string& why);

// Runs the old side again with today's libraries and variables. The slowdown that is left is the
// code's.
void LayBlame(const Regression& regression, const Comparison& comparison, Workers& workers,
              ComparisonRequest request);
// Sets the replayed old side against its own record.
void CheckDrift(const Regression& regression, const Comparison& comparison,
                const ComparisonRequest& request);

bool OnRecordedHardware(const Regression& regression);
// "+5.1% (99% interval +4.2% to +6.0%)"
std::string DescribeChange(const Interval& ratio);
// Ends as no-baseline, with both figures.
void EndForOtherWork(const Regression& regression, const DeclaredWork& old_work, Seconds old_time);
// "1a2b3c4d5e (3 commits back)"
std::string DescribeCommit(const Baseline& baseline);
// What differs between the record's environment and this process's.
std::vector<Difference> EnvironmentChanges(const Regression& regression);
std::string ListOf(const std::vector<Difference>& differences);
void AddAcceptHint(Assertion& assertion, Verdict verdict);

}  // namespace peakgate
