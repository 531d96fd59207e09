#pragma once

#include <optional>
#include <string>
#include "gate/assertion.h"

// Both add to the evidence what the assertion now asks less than it did.
namespace peakgate {

// `declared` and `declared_before` are the workload's Tolerance(), today and at `commit`.
void NoteLoosenedTolerance(Assertion& assertion, const std::string& commit,
                           std::optional<double> declared, std::optional<double> declared_before);

// For a peak assertion. `declared` is the share in its macro.
void NoteLoosenedShare(Assertion& assertion, double declared);

}  // namespace peakgate
