#pragma once

#include <map>
#include <string>
#include <vector>
#include "core/system/files.h"
#include "protocol/trace.h"

// Counts instructions with Valgrind's Callgrind, where the CPU's own counter cannot be read.
namespace peakgate {

// What comes before a worker's command, for it to write its counts into the folder.
std::vector<std::string> CallgrindLauncher(const fs::path& folder);

// Valgrind before 3.20 gives up on Clang's DWARF 5, which counting does not need. Makes copies of
// the files that have it, each in a folder below `folder`, in which it is hidden.
std::map<fs::path, fs::path> CopiesWithoutDwarf5(const std::vector<fs::path>& files,
                                                 const fs::path& folder);

struct SimulatedCounts {
  double instructions = 0;
  double repeats = 0;  // of string instructions, which count once
  Trace trace;         // of single frames; its shares are of the instructions
};

// One file of Callgrind's. Throws Error for one that is cut short.
SimulatedCounts ParseCallgrindFile(const std::string& text);

// Of all the calls that a worker made, less the cost of its loop. Throws Error where it wrote
// nothing.
SimulatedCounts ReadCallgrindCounts(const fs::path& folder);

}  // namespace peakgate
