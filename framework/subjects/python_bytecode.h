#pragma once

#include "core/settings/suite.h"
#include "subjects/subject.h"

// Python keeps each side's compiled modules in a folder of peakgate's. So both sides compile them
// once, and write none among the user's files.
namespace peakgate {

// Sets the variables for that, and returns the folder.
fs::path KeepBytecodeApart(const Suite& today, const Side& side, Command& command);

// Python tells a changed source by its size and its time in whole seconds. This removes those of
// today's modules for which that is not enough.
void DropDoubtfulBytecode(const Suite& today);

}  // namespace peakgate
