#pragma once

#include <string>

#include "core/system/files.h"

namespace peakgate {

// Keeps what one comparison writes into an entry's tree from reaching the next. The caller holds
// the entry.

// Where the tracer saves a file before it is changed.
inline fs::path OriginalsOf(const fs::path& entry) { return entry / "originals"; }

// Makes the tree as it is now the one to go back to.
void TakeInventory(const fs::path& entry, const std::string& run_id);

// Before anything may change the tree. It lasts through a crash.
void MarkTreeInUse(const fs::path& entry);
// For a tree that is known to be as its inventory says, and is too large to look through each time.
void MarkTreeClean(const fs::path& entry, const std::string& run_id);
bool IsTreeLarge(const fs::path& entry);

// Undoes every change, unless this run has found the tree clean already. False where there is no
// inventory, or a changed file has no original: the tree must then be made anew.
bool RestoreTree(const fs::path& entry, const std::string& run_id);

}  // namespace peakgate
