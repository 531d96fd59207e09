#pragma once

#include <optional>

#include "causes/explanation.h"
#include "core/results/result.h"
#include "gate/assertion.h"

namespace peakgate {

// The steps from an assertion's evidence to its result, for every kind of program.

// Gathers the evidence on a regression, and searches for its causes while the subject can be run.
void CheckRegression(Assertion& assertion, std::optional<double> declared_tolerance,
                     Explanation& explanation);

// Decides, completes the explanation, and words both. It throws nothing.
Result Conclude(const Assertion& assertion, Explanation explanation);

// Stamps it with its build and origin, and adds its file.
void Publish(const Suite& suite, Result& result);

// Of a test with these results.
int ExitStatusOf(const std::vector<Result>& results);

// Leaves the result where `peakgate calibrate` or `peakgate explain` reads it, if it is for them.
void KeepForCommand(const Assertion& assertion, const Result& result);

}  // namespace peakgate
