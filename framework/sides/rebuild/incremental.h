#pragma once

#include <set>
#include <string>

#include "sides/rebuild/rebuild.h"

namespace peakgate {

// What a tree that was built needs after some of its files have been edited.
enum class Update { kBuild, kConfigure, kStartAfresh };

// `read` are those among them that its builds have read, or may have. `entry` holds the tree.
Update UpdateAfter(const EditedFiles& edited, const std::set<std::string>& read, const Suite& today,
                   const Checkout& tree, const fs::path& entry);

// Python tells a changed source only by its size, and by its time in whole seconds.
void DropBytecodeIn(const fs::path& folder, const fs::path& source);
void DropBytecodeOf(const EditedFiles& edited, const Checkout& tree, const fs::path& entry);

}  // namespace peakgate
