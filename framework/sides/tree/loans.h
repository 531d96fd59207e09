#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/system/janitor.h"
#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"
#include "sides/tree/todays_files.h"

namespace peakgate {

// The untracked inputs that an old tree lacks, and gets from the user's folders. The old program
// first runs without, so that it is never given what it would have made by itself.
class Loans {
 public:
  // Both must outlive it. `may_link` is false where no tracer can keep a link from being written
  // through. It starts with the working folder and the RUNTIME_FILES.
  Loans(const OldProgram& program, const TodaysFiles& files, const fs::path& working_folder,
        bool may_link);

  // Each looks at the tree as a run has left it.

  // One that today's build may have made, and that the run sought in vain. Empty if there is none.
  fs::path UnbuiltFileIn(const FileUse& run) const;
  // Adds what the run lacked. False if there is nothing more to try.
  bool Extend(const FileUse& run, bool failed);
  // The same for a run that was not traced: all that it has not made.
  bool ExtendBlindly();
  // Has a file that the run would have changed through a link copied. False for any other path.
  bool StopLinking(const fs::path& refused);

  // Puts them into a tree that has been restored.
  void Lend();

  bool MayHoldBuiltFiles() const;
  bool empty() const { return wanted_.empty(); }
  // Where the links lead, as real paths.
  std::vector<fs::path> Targets() const;

 private:
  struct Lacking {
    fs::path path;  // today's
    FileOrigin origin = FileOrigin::kInput;
  };

  std::optional<Lacking> FirstLacking(const fs::path& old_path, const FileUse& run) const;
  std::vector<Lacking> LackingIn(const fs::path& old_folder, const FileUse& run) const;
  bool WantInputsIn(const fs::path& old_folder, const FileUse& run);
  bool Want(const fs::path& path);
  bool MustBeTakenApart(const fs::path& folder) const;
  fs::path OldVersionOf(const fs::path& path) const;
  void LendEntry(const fs::path& path, const fs::path& place, bool is_copied);

  const OldProgram* program_;
  const TodaysFiles* files_;
  FolderMap to_today_;
  FolderMap to_tree_;
  bool may_link_;
  std::set<fs::path> wanted_;           // today's paths
  std::set<fs::path> changed_;          // those that the old program changes
  std::map<fs::path, fs::path> links_;  // today's paths, by where they lead
  std::list<CleanUpOnKill>
      lent_;  // a copy may hold a secret, and CI saves the cache also after a kill
};

}  // namespace peakgate
