#pragma once

#include <map>
#include <vector>

#include "core/system/files.h"
#include "protocol/workload.h"

namespace peakgate {

std::vector<fs::path> AllOf(const LoadedLibraries& libraries);

// The kernel tells only real paths, and a library is known by the name that it was loaded by.
std::map<fs::path, fs::path> NamesByRealPath(const LoadedLibraries& libraries);

// A folder below `parent` that offers the loader just these files. Their own folders would offer it
// their neighbours too.
fs::path FolderOfLinks(const fs::path& parent, const std::vector<fs::path>& files);

// Whether it is one of those that the tool preloads, and so no part of what is measured.
bool IsPreloadLibrary(const fs::path& file);

// Whether the library must come from the running system and so is never copied: the C runtime,
// which has to match its loader, a sanitizer's runtime, a GPU driver, or a preloaded one.
bool IsHostLibrary(const fs::path& library);

}  // namespace peakgate
