#pragma once

#include <vector>

#include "core/settings/suite.h"
#include "core/system/json_field.h"

// The keys "build", "build_dir", "setup" and "suites" of peakgate.json. They tell of a project that
// does not use CMake what the CMake functions would.
namespace peakgate {

// From the top object of the peakgate.json in `folder`, sorted by name. Empty where it lists none.
// Looks at no other key and at no file. Throws Error.
std::vector<Suite> ReadSuiteList(const JsonField& top, const fs::path& folder);

// The same from the file; empty where `folder` has none.
std::vector<Suite> SuitesListedIn(const fs::path& folder);
// As if that file lay in another `checkout` of the folder.
std::vector<Suite> SuitesListedIn(const fs::path& folder, const fs::path& checkout);

// The shell command that installs the project's dependencies; empty where it has none. Also for a
// CMake project.
std::string SetupListedIn(const fs::path& folder);

// From the nearest peakgate.json above the build folder, or else above the current one. Their build
// folder may be another.
std::vector<Suite> SuitesListedNear(const fs::path& build_dir);

}  // namespace peakgate
