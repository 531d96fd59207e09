#pragma once

#include <cstddef>

#include "store/project/project.h"

// How many assertions share a run's false alarms: those of all suites of the build folder, also
// where a filter or a shard runs only some.
namespace peakgate {

// Whoever lists a suite's tests leaves their number for them.
void NoteAssertionsOf(const Suite& suite, std::size_t count);

// At least one.
int AssertionsInRun(const Project& project);

}  // namespace peakgate
