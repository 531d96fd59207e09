#pragma once

#include <string>

#include "core/system/files.h"

namespace peakgate::why {

// Throws Error unless the file is new, empty, or a patch of peakgate's that nobody has edited.
void RequirePlaceForPatch(const fs::path& file);

// Shows the lines that it changes, and writes it unless `file` is empty. It applies at `root`.
void HandOverPatch(const std::string& patch, const fs::path& file, const fs::path& root);

void ShowChangedLines(const std::string& patch);

}  // namespace peakgate::why
