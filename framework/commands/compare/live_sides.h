#pragma once

#include <optional>
#include <string>

#include "causes/explanation.h"
#include "commands/compare/compare.h"
#include "gate/assertion.h"

namespace peakgate {

// Of a program that belongs to no project. Throws Error for a bad setting or --tolerance.
Assertion AssertionWithoutProject(Suite suite, const std::string& test,
                                  const CompareOptions& options);

// Sets the assertion's subject against a side called `label`, and finds the causes of a slowdown.
void CompareLiveSides(Assertion& assertion, const Side& old_side, const std::string& label,
                      Explanation& explanation);

}  // namespace peakgate
