#pragma once

#include <map>
#include <set>
#include <string>

#include "store/project/project.h"

namespace peakgate {

// What a rebuilt old side shares with today's besides its shared libraries: the static libraries
// that it links, and the programs, modules and untracked inputs among the files that it used.
// Each has a short hash, under a name that is the same on every machine.
std::map<std::string, std::string> DependenciesOf(const Project& project,
                                                  const std::set<fs::path>& used);

}  // namespace peakgate
