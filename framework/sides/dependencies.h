#pragma once

#include <map>
#include <set>
#include <string>

#include "observe/tracer/file_use.h"
#include "protocol/workload.h"
#include "store/project/project.h"

namespace peakgate {

// What a rebuilt old side shares with today's besides its shared libraries: the static libraries
// that it links, and the programs, modules and untracked inputs among the files that it used.
// Each has a short hash, under a name that is the same on every machine.
std::map<std::string, std::string> DependenciesOf(const Project& project,
                                                  const std::set<fs::path>& used);

// The files by which a side has used its packages: what it read, loaded or links, and its modules,
// of which Python may have read only a compiled copy.
std::set<fs::path> FilesInUse(const Suite& suite, const FileUse& use,
                              const LoadedLibraries& libraries);

// For Environment::packages.
std::map<std::string, std::string> VersionsInUse(const Suite& suite, const FileUse& use,
                                                 const LoadedLibraries& libraries);

}  // namespace peakgate
