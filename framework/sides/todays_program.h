#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/files.h"

namespace peakgate {

// Throws Error when today's program has loaded another copy of one of the project's libraries, such
// as an installed one, since today's code would then not be measured.
void CheckTodaysLibraries(const Suite& today, const std::vector<fs::path>& loaded);

// The hash of each of the project's files among those, by path. It stops at a limit.
std::map<std::string, std::string> HashesOfInputs(const Suite& suite,
                                                  const std::set<fs::path>& files);

// Of the executable, the project's libraries and the run-time files.
std::string HashOfBuild(const Suite& suite);

}  // namespace peakgate
