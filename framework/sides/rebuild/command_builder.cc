// Rebuilds a suite that peakgate.json lists. Each commit is built by its own file's command, so a
// flag that the command loses shows as a slowdown.

#include "core/settings/suite_list.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "protocol/requests.h"
#include "sides/cache/fields.h"
#include "sides/rebuild/build_step.h"
#include "sides/rebuild/builder.h"

namespace peakgate {
namespace {

// No CMake cache remembers these, so they reach every commit as they are now.
Variables ToolchainVariables() {
  Variables variables = CurrentVariables();
  std::erase_if(variables, [](const auto& entry) {
    return !MatchesFilter(entry.first,
                          "CC:CXX:FC:NVCC:CPPFLAGS:CFLAGS:CXXFLAGS:CUDAFLAGS:NVCCFLAGS:HIPFLAGS:"
                          "FFLAGS:ASMFLAGS:LDFLAGS:LDLIBS:PKG_CONFIG_PATH");
  });
  return variables;
}

class CommandBuilder final : public Builder {
 public:
  explicit CommandBuilder(const RebuildRequest& request) : request_(&request) {}

  Fields Identity() const override { return ToolchainVariables(); }
  std::string Target() const override { return request_->today.name; }
  bool Resumes() const override { return false; }
  std::string Name() const override { return "its build command"; }

  // Only so that a fault in the commit's file is told with the log.
  void Configure(const Checkout& old, BuildSteps& /*steps*/) const override {
    SuitesListedIn(old.project);
  }

  std::optional<Suite> FindSuite(const Checkout& old,
                                 const BuildSecrets& /*secrets*/) const override {
    for (const Suite& suite : SuitesListedIn(old.project)) {
      if (suite.name == request_->today.name) return suite;
    }
    return std::nullopt;
  }

  ExitStatus Build(const Checkout& old, const Suite& suite, BuildSteps& steps) const override {
    const ExitStatus status = steps.Run(ListedBuildCommand(suite, old.base));
    if (!status.ok()) return status;
    // The build may have left a link to a place that today's build writes to as well.
    if (!IsInside(suite.executable, old.root)) {
      throw Error(
          "the program of {} is a link that leads out of the project; have the build copy it",
          suite.name);
    }

    return status;
  }

 private:
  const RebuildRequest* request_;
};

}  // namespace

std::unique_ptr<Builder> MakeCommandBuilder(const RebuildRequest& request) {
  return std::make_unique<CommandBuilder>(request);
}

Command ListedBuildCommand(const Suite& suite, const fs::path& ceiling) {
  Command command{{"/bin/sh", "-c", suite.build_command},
                  suite.source_dir,
                  BuildVariables(ceiling, ToolchainVariables())};
  command.variables["PWD"] = suite.source_dir;
  if (ceiling.empty()) command.variables.erase(kOwnToolVariable);
  return command;
}

}  // namespace peakgate
