#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "sides/changes/requirements.h"

// Reads the files in which pip, uv, Poetry, conda, pixi, Conan and vcpkg are told what to install.
namespace peakgate {

// A package has several where they are for other platforms or versions of Python.
using Requirements = std::set<Requirement>;
using LockEntries = std::map<std::string, Requirements>;  // by PackageName

// Both by its name.
bool IsLockFile(const fs::path& file);
bool IsLockFileOfCpp(const fs::path& file);

// What is not understood is passed over, since the file's own tool is the judge of it.
LockEntries ParseLockFile(const fs::path& file, std::string_view bytes);

}  // namespace peakgate
