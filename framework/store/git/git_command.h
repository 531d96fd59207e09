#pragma once

#include <string>
#include <vector>

#include "core/system/files.h"
#include "core/system/process.h"

namespace peakgate {

// git in that folder, without the variables by which a hook would point it at another repository.
Command GitCommand(const fs::path& folder, const std::vector<std::string>& arguments);

// Its output. Throws Error, with git's own words, when it fails.
std::string GitOutput(const Command& command);

// The output of a command that prints one line, without the line's end.
std::string GitLine(const Command& command);

// A host that only runs a bundle may lack it.
bool HasGitProgram();

}  // namespace peakgate
