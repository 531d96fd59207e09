#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/files.h"
#include "store/git/repository.h"

namespace peakgate {

// The folders of one checkout and its build.
struct Checkout {
  fs::path root;     // of the repository
  fs::path project;  // at or below it
  fs::path build;
  fs::path base;  // holds the root and the build, with whatever lies beside them
};

// The user's. `repository` may be null.
Checkout CheckoutOf(const Suite& suite, const Repository* repository);

// Where an entry of the cache keeps its checkout.
inline fs::path TreeOf(const fs::path& entry) { return entry / "tree"; }

// One in that entry, whose folders lie to each other as today's do. So a relative path means the
// same in both.
Checkout CheckoutIn(const fs::path& entry, const Checkout& today);

// From the paths of one checkout, as they are spelt or with links resolved, to those of another.
class FolderMap {
 public:
  // Paths beside the root move only if both have a base.
  FolderMap(const Checkout& from, const Checkout& to);

  // Whether or not it exists.
  std::optional<fs::path> Move(const fs::path& path) const;

  using Choice = std::function<bool(const fs::path& path, const fs::path& moved)>;
  // Moves each path in an argument or a variable's value for which `moves` holds.
  std::string MoveText(const std::string& text, const Choice& moves) const;

 private:
  std::vector<std::pair<fs::path, fs::path>> folders_;  // the longest first
};

Checkout WithoutBase(Checkout checkout);

// What the last `cmake --install` put into the checkout's own folders, as real paths.
std::vector<fs::path> StagedFiles(const Checkout& today);

}  // namespace peakgate
