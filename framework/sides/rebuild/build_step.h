#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "core/system/files.h"
#include "core/system/process.h"
#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"

namespace peakgate {

// Best effort: the disk may be full.
void AppendToLog(const fs::path& log, std::string_view line);

// This process's variables without those that would steer CMake, make or git from outside, and with
// `overrides` on top. Git finds no repository above `folder`.
Variables BuildVariables(const fs::path& folder, const Variables& overrides);

// In which installers keep what they download and build, besides the usual places.
std::vector<fs::path> PackageCachesOf(const Variables& variables);

// A step of a build was stopped before it changed one of the user's files.
class RefusedChange : public Error {
 public:
  explicit RefusedChange(const fs::path& path)
      : Error("its build was stopped before it changed {}", Printable(path.native())),
        path_(path) {}

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Runs the steps of a build in the cache, and notes what they take from elsewhere.
class BuildSteps {
 public:
  BuildSteps(fs::path log, Progress progress, Guard guard, const Checkout& today,
             const Checkout& tree);

  // Its output goes to the log, whose last line goes to the progress now and then. However this
  // process ends, all that the command has started ends too. Throws RefusedChange.
  ExitStatus Run(Command command);

  // The same for a command that installs packages, which it may only do in `entry`. `use` is what
  // it did, where it was traced.
  ExitStatus Install(Command command, const fs::path& entry, FileUse& use);
  void AddDependency(const fs::path& file);

  // Compilers, headers, libraries and the links to them. Nothing where the steps were not traced.
  const std::optional<std::set<fs::path>>& dependencies() const { return dependencies_; }

 private:
  ExitStatus RunGuarded(Command command, const Guard& guard, FileUse& use) const;
  ExitStatus RunLogged(const Command& command) const;

  fs::path log_;
  Progress progress_;
  Guard guard_;
  FolderMap to_tree_;
  std::optional<std::set<fs::path>> dependencies_;
};

}  // namespace peakgate
