#pragma once

#include <string>
#include <vector>

#include "commands/commands.h"
#include "core/system/process.h"
#include "store/project/project.h"

// A record must not name a commit that it did not measure.
namespace peakgate {

// The suites, built. Where `test` starts with the name of a suite and a dot, only those that it
// could be in. Throws Error.
std::vector<Suite> SuitesToRun(const BuildChoice& build, const std::string& test = "");

// Returns HEAD. Throws Error without a commit, with modified tracked files, or with a list of
// suites that is not committed.
std::string RequireCleanHead(const Project& project);

// Throws Error for a Debug or instrumented build that would follow a record of another kind: every
// optimised run would then have no baseline.
void RequireSameKindOfBuild(const Project& project);

// Changes whenever a file that the suites run does.
std::string HashOfBuild(const std::vector<Suite>& suites);

// Throws Error when building the suites changes them. Only the build tool knows what is stale, and
// not every generator can be asked without building.
void RequireFreshBuild(const BuildChoice& build);

}  // namespace peakgate
