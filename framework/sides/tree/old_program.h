#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/error.h"
#include "core/system/process.h"
#include "observe/tracer/guard.h"
#include "sides/cache/cache_layout.h"
#include "sides/tree/checkout.h"

namespace peakgate {

// How a program that was built in the user's folders runs in a tree of its own.
struct SnapshotTraits {
  Checkout recorded;                      // the folders that it was built in
  bool names_folders = false;             // it has a path into them compiled in
  std::vector<fs::path> library_folders;  // of the project's own, in the tree
  fs::path third_party_libraries;         // a folder
  std::set<fs::path> placeholders;        // files in the tree that have only their size
  std::set<fs::path> inputs;              // today's untracked files that it was recorded with
  std::shared_ptr<FileLock> in_use;
};

// A baseline's program, in a checkout of its commit in the cache.
struct OldProgram {
  Suite suite;  // with the tree's paths
  Checkout today;
  Checkout tree;
  fs::path entry;  // of the cache
  std::string commit;
  std::string run_id;
  std::optional<SnapshotTraits> snapshot;  // nothing for a rebuild
  bool has_todays_test = false;
  bool had_other_arguments = false;         // of a command, which gets today's
  Variables secrets;                        // that its ctest files refer to
  std::shared_ptr<FileLock> in_use;         // keeps pruning away
  std::shared_ptr<FileLock> lender_in_use;  // the entry whose package environments it links to

  // Makes the tree as it was built, anew if need be. With `everything`, a rebuild also gets the
  // targets that the suite does not depend on. Throws Error.
  std::function<void(bool everything, const Progress&)> restore;
};

// The old program would use or change a file of today's in place of its own. The text is a clause.
class NotAllOld : public Error {
 public:
  using Error::Error;
};

// Keeps a traced run or build from changing the user's work tree, build folder and repository.
Guard GuardOver(const Checkout& today, const Repository* repository, const fs::path& entry);

// An argument or a variable's value, with the tree's paths in place of today's.
std::string MoveIntoTree(const OldProgram& program, const std::string& text);
// Today's suite, with all its paths moved so.
Suite MoveIntoTree(const OldProgram& program, Suite today);

enum class Libraries { kRecorded, kTodays };

// What `start`, today's command, is for the old program: with its own working folder, arguments and
// ENVIRONMENT. A snapshot gets the recorded third-party libraries or, to lay blame, those that
// `todays_libraries` names.
Command CommandFor(const OldProgram& program, const Suite& today, const Command& start,
                   Libraries libraries = Libraries::kRecorded,
                   const std::vector<fs::path>& todays_libraries = {});

// Whether the file lies in a conda or virtual environment that is kept below `root`. Unless the old
// build makes its own, it serves both sides.
bool IsInPackagesBelow(const fs::path& root, const fs::path& file);
// That environment's folder; empty where there is none.
fs::path EnvironmentAround(const fs::path& file, const fs::path& root);

}  // namespace peakgate
