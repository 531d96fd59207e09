#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "sides/rebuild/rebuild.h"
#include "store/git/repository.h"
#include "support/scratch_repository.h"

namespace peakgate {

// A C project in a subfolder of a repository. Its suite, "perf", prints "fast" or "slow" as its
// shared library was optimised or not, then the values of the macros USER and VALUE.
class TinyProject : public testing::Test {
 protected:
  // Commits the project with `head` before project() and `body` after it.
  std::string CommitProject(const std::string& body, const std::string& head = "") const;
  void Configure(const std::vector<std::string>& options = {},
                 const std::string& generator = "Unix Makefiles");
  void ConfigureWithPreset(const std::vector<std::string>& options);

  RebuildRequest RequestFor(const std::string& commit, const std::string& run_id = "run");
  // What the rebuilt suite prints, or else the failure with its log.
  std::string RebuiltOutput(const std::string& commit);

  ScratchRepository repository_;
  fs::path project_ = repository_.root() / "sub project";
  fs::path build_ = repository_.outside() / "my build";
  fs::path cache_ = repository_.outside() / "the cache";
  std::string configuration_;
  std::vector<std::string> progress_;

 private:
  std::unique_ptr<Repository> opened_;
};

}  // namespace peakgate
