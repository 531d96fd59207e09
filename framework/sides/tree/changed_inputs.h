#pragma once

#include <set>

#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"
#include "store/project/project.h"

namespace peakgate {

// The tracked data files that a workload reads and that have changed since a commit, by today's
// path. Scripts and modules are code.

// Those that today's program reads.
std::set<fs::path> ChangedInputs(const Project& project, const std::string& commit,
                                 const FileUse& todays_use);
// Those that the old one reads, with the copies that its build has made.
std::set<fs::path> ChangedInputs(const Project& project, const OldProgram& program,
                                 const FileUse& old_use, const FileUse& todays_use);

// Puts today's version of each into the program's tree, until that is restored.
void PlaceTodaysInputs(const OldProgram& program, const std::set<fs::path>& files);

}  // namespace peakgate
