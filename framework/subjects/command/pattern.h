#pragma once

#include <memory>

#include "core/settings/suite.h"
#include "subjects/command/figure.h"

namespace peakgate {

// Finds the suite's rate, cost or rows in what its command prints, in bounded time and memory. Null
// where it has no pattern. Throws Error for one that is broken or lacks a group.
std::unique_ptr<FigureSource> PatternOf(const Suite& suite);

}  // namespace peakgate
