#pragma once

#include <vector>

#include "core/system/files.h"

namespace peakgate {

// What a traced run may change. All paths are real.
struct Guard {
  std::vector<fs::path> kept;    // folders and files that must stay as they are
  std::vector<fs::path> exempt;  // folders within those
  // Unless it is empty, installed packages are kept wherever they lie, but for in these folders.
  std::vector<fs::path> may_install_in;
  bool stops_when_blind = false;
  // Before a file in `tree` is changed, it is copied to the same place in `originals`.
  fs::path tree;
  fs::path originals;

  // Whether the path lies in a kept folder, and in no exempt one below that.
  bool Keeps(const fs::path& path) const;
  // The same, or whether a kept folder would go with it.
  bool ForbidsRemoving(const fs::path& path) const;
  // Best effort: without the copy, the tree is made anew.
  void SaveOriginal(const fs::path& path) const;
};

}  // namespace peakgate
