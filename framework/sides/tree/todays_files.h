#pragma once

#include <memory>
#include <set>
#include <vector>

#include "observe/tracer/file_use.h"
#include "sides/tree/checkout.h"
#include "store/project/project.h"

namespace peakgate {

// Where a path in the user's folders comes from. A folder counts as the first kind that it holds.
enum class FileOrigin {
  kTracked,
  kBuilt,     // the build system names it as an output
  kOutput,    // today's program wrote it, or it is git's or peakgate's
  kUpdated,   // today's program opened it to change it
  kDoubtful,  // it may be built: it is a program or a library, or lies in the build folder
  kInput,     // such as an ignored data set, or an environment of packages
};

// Tells the user's files apart. It asks git and the build system only once it must.
class TodaysFiles {
 public:
  // Both must outlive it. `run` is what today's program did, as far as that is known.
  TodaysFiles(const Project& project, const FileUse& run);

  // Of a real path that exists.
  FileOrigin OriginOf(const fs::path& path) const;
  const std::set<fs::path>& Tracked() const;
  // Whether today's build could have written it, or something below it.
  bool IsNewerThanBuildFolder(const fs::path& path) const;
  // An untracked file that is not ignored, and is a script or lies among tracked files of its kind.
  bool IsUncommittedWork(const fs::path& path) const;
  // Tracked files that were added, changed or removed. None where the clone lacks the commit.
  std::vector<fs::path> ChangedSince(const std::string& commit) const;
  // What a tracked file was called there.
  fs::path NameAt(const std::string& commit, const fs::path& path) const;
  // Whether today's program changed anything below the folder.
  bool HoldsOutput(const fs::path& folder) const;

  // The untracked files that a build could have taken in: sources, headers and build scripts.
  std::vector<fs::path> UntrackedSources() const;

  const Checkout& checkout() const { return today_; }

 private:
  using PathSet = std::shared_ptr<const std::set<fs::path>>;

  PathSet Listed(const std::vector<std::string>& options) const;

  const Project* project_;
  const FileUse* run_;
  Checkout today_;
  mutable PathSet tracked_;
  mutable PathSet built_;
};

}  // namespace peakgate
