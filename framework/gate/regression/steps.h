#pragma once

#include <string>
#include "gate/assertion.h"
#include "gate/verdict.h"
#include "sides/old_side.h"

// The steps of JudgeRegression.
namespace peakgate {

struct Regression {
  Assertion& assertion;
  const Baseline& baseline;
  const OldSide& old_side;
  Observation today;
  Terms terms;
  Budget budget;
  bool explains = true;                 // false where only the verdict and the ratio are of use
  std::optional<Observation> old_seen;  // once the old side has run
  bool lacks_test = false;              // the old side has no such workload, or one with other work
};

// Throws NotAllOld when the old side has used a file of today's in place of its own.
void JudgeByReplay(Regression& regression);

// Judges against the baseline, however that can be brought back. `declared` is the Tolerance().
void JudgeAgainst(Assertion& assertion, const Baseline& baseline, std::optional<double> declared,
                  bool explains);
// With one old side. Returns whether that lacks today's test.
bool JudgeAgainstSide(Assertion& assertion, const Baseline& baseline, const OldSide& old_side,
                      std::optional<double> declared, bool explains);
// For a result that has no baseline since the commit lacks its test: judges again, with today's
// test built against that commit's code. Where that cannot be done, the result only gains the
// reason.
void JudgeByGraft(Assertion& assertion, const Baseline& baseline, std::optional<double> declared);
// What a new record follows: the latest one, or with none the base revision.
std::optional<Baseline> BaselineBefore(const Assertion& assertion);
// Under `peakgate record`.
void RecordRegression(Assertion& assertion, std::optional<double> declared);

// Sets the old program against itself, started as the old side is and as today's is. Returns the
// ratio of the second way to the first, if that shows a bias against today's side.
std::optional<Interval> MeasureBias(const Regression& regression, const Side& old_side);

// `why` is a clause.
void JudgeByStoredNumbers(const Regression& regression, const std::string& why);
// `why` is a clause.
void EndWithNoBaseline(Assertion& assertion, const std::string& why, const Observation& today);

// Splits the slowdown between the environment and the code, and finds the causes of each.
void LayBlame(const Regression& regression, const Side& old_side, const Comparison& comparison);
// For a failure against stored numbers, where there is no old side to run.
void BlameStoredNumbers(const Regression& regression);

// Sets the replayed old side against its own record.
void CheckDrift(const Regression& regression, const Side& old_side, const Comparison& comparison);

// Whether the record's numbers are of this hardware.
bool OnRecordedHardware(const Regression& regression);
// Whether, besides that, it knows the cores and the environment that they were measured with.
bool HasOwnRecord(const Regression& regression);

}  // namespace peakgate
