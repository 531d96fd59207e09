// Rebuilds a suite that peakgate.json lists. Each commit is built by its own file's command, so a
// flag that the command loses shows as a slowdown.

#include "core/settings/listed_program.h"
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
    const std::vector<Suite> own = SuitesListedIn(old.project);
    std::optional<Suite> suite = Named(own);
    if (!request_->todays_test || (suite && !IsCommandLine(*suite))) return suite;
    // Today's entry, with the commit's own build.
    suite = Named(SuitesListedIn(request_->today.source_dir, old.project));
    if (suite && !own.empty()) suite->build_command = own.front().build_command;
    return suite;
  }

  ExitStatus Build(const Checkout& old, const Suite& suite, BuildSteps& steps) const override {
    const ExitStatus status =
        suite.build_command.empty()
            ? ExitStatus()
            : steps.Run(ListedCommand(suite.build_command, old.project, old.base));
    if (!status.ok()) return status;
    if (IsCommandLine(suite)) DescribeListedProgram(suite);
    // The build may have left a link to a place that today's build writes to as well.
    if (!IsInside(suite.executable, old.root)) {
      throw Error(
          "the program of {} is a link that leads out of the project; have the build copy it",
          suite.name);
    }

    return status;
  }

 private:
  std::optional<Suite> Named(const std::vector<Suite>& suites) const {
    for (const Suite& suite : suites) {
      if (suite.name == request_->today.name && suite.start == request_->today.start) return suite;
    }
    return std::nullopt;
  }

  const RebuildRequest* request_;
};

}  // namespace

std::unique_ptr<Builder> MakeCommandBuilder(const RebuildRequest& request) {
  return std::make_unique<CommandBuilder>(request);
}

Command ListedCommand(const std::string& line, const fs::path& folder, const fs::path& ceiling) {
  Command command{{"/bin/sh", "-c", line}, folder, BuildVariables(ceiling, ToolchainVariables())};
  command.variables["PWD"] = folder;
  if (ceiling.empty()) command.variables.erase(kOwnToolVariable);
  return command;
}

}  // namespace peakgate
