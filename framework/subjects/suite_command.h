#pragma once

#include "core/settings/suite.h"
#include "core/system/process.h"
#include "subjects/subject.h"

namespace peakgate {

// The suite's binary with its EXTRA_ARGS, and without variables that would pick other tests.
Command SuiteCommand(const Suite& suite);

// The same in the folder and with the variables that ctest will give its tests.
Command ListingCommand(const Suite& suite);
// Throws Error when the program hangs.
Captured RunForList(const Command& command);

// Whatever tells two commands apart.
std::string DescribeStart(const Command& command);

// Throws Error when today's side has loaded another copy of one of its libraries.
void CheckSide(const Side& side, const Suite& today, const LoadedLibraries& loaded);

}  // namespace peakgate
