#include <sched.h>

#include "core/system/error.h"
#include "core/system/paths.h"
#include "sides/rebuild/build_step.h"
#include "sides/rebuild/builder.h"
#include "sides/rebuild/rebuild_options.h"
#include "sides/rebuild/staged_install.h"
#include "sides/rebuild/todays_client.h"
#include "sides/rebuild/todays_test.h"

namespace peakgate {
namespace {

class CMakeBuilder final : public Builder {
 public:
  CMakeBuilder(const RebuildRequest& request, const fs::path& root)
      : request_(&request), options_(OptionsFor(request, root)) {
    if (request.todays_test) recipe_ = RecipeOf(request.today);
    for (const auto& [name, value] : request.options) {
      options_.users.erase(name);
      if (value) options_.users[name] = {"STRING", *value};
    }
  }

  Fields Identity() const override {
    Fields identity = IdentityOfOptions(options_);
    const std::vector<fs::path> staged = StagedFiles(options_.today);
    identity.insert({{"compiler", request_->today.compiler},
                     {"client", request_->today.client},
                     {"staged", staged.empty() ? "" : staged.front()},
                     {"recipe", recipe_.value_or("")}});
    return identity;
  }
  std::string Name() const override { return "cmake"; }

  std::string Target() const override {
    return fmt::format("{} {}", TargetName(), IsMultiConfig() ? request_->today.configuration : "");
  }

  // Ninja knows which commands finished; make takes a half-written file for a new one.
  bool Resumes() const override { return Generator().starts_with("Ninja"); }

  void Configure(const Checkout& old, BuildSteps& steps) const override {
    // A commit from before the project simply lacks the suite.
    if (!PathExists(old.project / "CMakeLists.txt")) return;
    Command configure = ConfigureCommand(request_->today.cmake, options_, old);
    if (recipe_) AddRecipe(*recipe_, old, configure);
    OfferTodaysClient(request_->today, options_.today, old, old.base.parent_path(), configure);
    ExitStatus status = steps.Run(configure);
    if (ReplaceOwnClient(request_->today, old)) status = steps.Run(configure);
    if (!status.ok()) {
      throw Error("the commit {} does not configure: cmake {}", request_->commit.substr(0, 10),
                  Describe(status));
    }
  }

  // With one configuration a folder, the commit may well choose another than today's.
  std::optional<Suite> FindSuite(const Checkout& old, const BuildSecrets& secrets) const override {
    std::error_code error;
    for (fs::directory_iterator it(old.build / "peakgate" / "suites", error), end;
         !error && it != end; it.increment(error)) {
      if (IsMultiConfig() && it->path().filename() != request_->today.configuration) continue;
      const fs::path file = it->path() / (TargetName() + ".peakgate");
      if (PathExists(file)) return ParseSuite(secrets.Revealed(ReadFile(file)), file);
    }
    return std::nullopt;
  }

  ExitStatus Build(const Checkout& old, const Suite& suite, BuildSteps& steps) const override {
    return steps.Run(BuildCommand(old, suite.name));
  }

  void BuildTheRest(const Checkout& old, BuildSteps& steps) const override {
    Command command = BuildCommand(old, "all");
    command.arguments.insert(command.arguments.end(), {"--", Resumes() ? "-k0" : "-k"});
    steps.Run(command);
    command.arguments = {request_->today.cmake, "--install", old.build};
    if (IsMultiConfig())
      command.arguments.insert(command.arguments.end(),
                               {"--config", request_->today.configuration});
    StageInstall(options_.today, old, command, steps);
  }

 private:
  std::string Generator() const { return CachedValue(options_.cache, "CMAKE_GENERATOR"); }
  bool IsMultiConfig() const { return Generator().ends_with("Multi-Config"); }
  std::string TargetName() const { return recipe_ ? kTodaysTestTarget : request_->today.name; }

  Command BuildCommand(const Checkout& old, const std::string& target) const {
    const Suite& today = request_->today;
    Command command = ConfigureCommand(today.cmake, options_, old);
    command.arguments = {today.cmake, "--build", old.build, "--target", target};
    if (IsMultiConfig()) {
      command.arguments.insert(command.arguments.end(), {"--config", today.configuration});
    }
    cpu_set_t cpus;
    const int allowed = ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    command.variables.emplace("CMAKE_BUILD_PARALLEL_LEVEL",
                              std::to_string(request_->jobs > 0 ? request_->jobs : allowed));
    return command;
  }

  const RebuildRequest* request_;
  RebuildOptions options_;

  std::optional<std::string> recipe_;
};

}  // namespace

std::unique_ptr<Builder> MakeCMakeBuilder(const RebuildRequest& request, const fs::path& root) {
  return std::make_unique<CMakeBuilder>(request, root);
}

}  // namespace peakgate
