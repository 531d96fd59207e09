#pragma once

#include <string>
#include <string_view>

#include "core/system/files.h"

namespace peakgate {

// XXH3-128 as 32 hex digits. It tells contents apart and finds damage; it is no signature.
std::string HashText(std::string_view text);
std::string HashFile(const fs::path& path);

// Changes whenever the file does. Empty when there is no such file.
std::string StampOfFile(const fs::path& path);

// What `hash` gives for the file. A suite asks about the same files for each workload, so a file is
// read again only once it has changed.
std::string HashUnlessKnown(const fs::path& path, std::string (*hash)(const fs::path&) = HashFile);

// Whether the text is made of lower-case hex digits alone, and so is safe as a file name.
bool IsHex(std::string_view text);

}  // namespace peakgate
