#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/process.h"
#include "sides/rebuild/build_secrets.h"
#include "sides/rebuild/build_step.h"
#include "sides/rebuild/rebuild.h"

namespace peakgate {

// What a rebuild needs of the project's build system. Faults are thrown as Error.
class Builder {
 public:
  virtual ~Builder() = default;

  // All that its binaries depend on, besides the commit and the files that the build reads.
  virtual Fields Identity() const = 0;
  // Tells apart the suites that are built in that folder.
  virtual std::string Target() const = 0;
  // Whether a build that was cut short can be continued.
  virtual bool Resumes() const = 0;

  virtual void Configure(const Checkout& old, BuildSteps& steps) const = 0;
  // As the configured commit has it, if it does.
  virtual std::optional<Suite> FindSuite(const Checkout& old,
                                         const BuildSecrets& secrets) const = 0;
  virtual ExitStatus Build(const Checkout& old, const Suite& suite, BuildSteps& steps) const = 0;
  // As much as can be built of what the suite does not depend on.
  virtual void BuildTheRest(const Checkout& /*old*/, BuildSteps& /*steps*/) const {}
  // For a message on how the build ended: "cmake".
  virtual std::string Name() const = 0;
};

// `request` must outlive them. `root` is the cache's.
std::unique_ptr<Builder> MakeCMakeBuilder(const RebuildRequest& request, const fs::path& root);
std::unique_ptr<Builder> MakeCommandBuilder(const RebuildRequest& request);

// The "build" or the "setup" of the peakgate.json in `folder`. Git finds no repository above
// `ceiling`, unless that is empty.
Command ListedCommand(const std::string& line, const fs::path& folder,
                      const fs::path& ceiling = {});

}  // namespace peakgate
