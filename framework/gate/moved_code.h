#pragma once

#include <vector>

#include "diagnosis/profiling/hotspots.h"
#include "subjects/subject.h"

namespace peakgate {

// The busiest function of one file that has the same instructions on both sides, and has moved: to
// another address, or with its file to other physical pages.
struct MovedCode {
  CodePlace before;
  CodePlace after;
  std::vector<std::uint64_t> old_functions;  // of that file, that ran
};

// Profiles both sides. Empty where no move could explain the change of the time.
std::vector<MovedCode> FindMovedCode(Subject& subject, const Side& old_side, const Side& new_side,
                                     const Comparison& comparison);

}  // namespace peakgate
