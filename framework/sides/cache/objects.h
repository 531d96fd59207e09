#pragma once

#include <string>
#include <vector>

#include "core/system/files.h"
#include "elf/loader_patches.h"

// Read-only files named by the hash of their content. Callers hold the cache's lock.
namespace peakgate {

// Whether the file is there, can be run, and has that content.
bool HasContent(const fs::path& file, const std::string& hash);

// Stores a copy of the file, unless a sound one is there, and returns its hash. `scratch` is a
// private folder on the cache's file system.
std::string StoreObject(const fs::path& root, const fs::path& file,
                        const std::vector<Patch>& patches, const fs::path& scratch);

// A hard link, or a copy where the file system has none. Creates the folders.
void LinkObject(const fs::path& root, const std::string& hash, const fs::path& link);

void RemoveObjectIfDamaged(const fs::path& root, const std::string& hash);

}  // namespace peakgate
