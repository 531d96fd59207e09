#pragma once

#include <optional>
#include <string>
#include <vector>
#include "gate/assertion.h"
#include "gate/limits/peak_share.h"
#include "gate/limits/roofs.h"

// What peak assertions share, on any kind of program.
namespace peakgate {

// A rule in peakgate.json outranks the `declared` one. Notes it if that is less than the
// baseline's.
double RequiredShare(Assertion& assertion, double declared);

// On other hardware, all that a record tells is whether it was parallel.
int RecordedCores(const Project& project, const RecordedBaseline& record);

LimitEvidence MeasureAgainst(const std::vector<RoofSource>& roofs, const PeakEntrant& entrant,
                             double required_share, int cores, const Budget& budget);

}  // namespace peakgate
