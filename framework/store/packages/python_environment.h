#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/system/files.h"

// Where a program finds its packages.
namespace peakgate {

// The conda or virtual environment whose bin folder has the program, or else empty.
fs::path EnvironmentOfProgram(const fs::path& program);
// The folders of packages that a Python interpreter sees, in its order, without running it.
std::vector<fs::path> SiteFoldersOf(const fs::path& python);
bool IsPythonProgram(const fs::path& program);

// From its pyvenv.cfg; empty where there is none.
std::string ValueInVenvFile(const fs::path& venv, std::string_view key);

}  // namespace peakgate
