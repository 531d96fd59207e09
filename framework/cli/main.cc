#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>

#include "cli/commands.h"

namespace peakgate {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", PEAKGATE_VERSION);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0 fine; 1 a test failed or was not recorded; 2 an error.");
    AddRecord();
    AddBaselines();
    AddReports();
    AddCtestCommands();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitFine : kExitError;
    }
    return chosen_();
  }

 private:
  CLI::App* Add(CLI::App& parent, const char* name, const char* purpose, const char* example,
                const std::function<int()>& run) {
    CLI::App* command = parent.add_subcommand(name, purpose);
    command->footer(fmt::format("Example: peakgate {}", example));
    command->callback([this, run] { chosen_ = run; });
    return command;
  }

  CLI::App* WithBuild(CLI::App* command) {
    command->add_option("--build-dir", build_dir_, "The CMake build folder")->capture_default_str();
    command->add_option("--config", configuration_, "For a multi-configuration generator");
    return command;
  }

  BuildChoice Build() const {
    return {fs::weakly_canonical(fs::absolute(build_dir_)), configuration_};
  }

  void AddRecord() {
    CLI::App* record = WithBuild(Add(app_, "record", "Accept HEAD as the baseline",
                                     "record --build-dir build --reason 'checks its input now'",
                                     [this] { return RunRecord(Build(), record_); }));
    record->add_option("--tests", record_.tests, "Only these tests, as a GoogleTest filter");
    record->add_flag("--new-only", record_.new_only, "Only workloads that have no baseline");
    record->add_flag("--allow-unoptimized", record_.allow_unoptimized,
                     "Let a Debug or instrumented build follow an optimised record");
    record->add_option("--reason", record_.reason, "Why; it is stored in the record");
  }

  void AddBaselines() {
    CLI::App* baselines = app_.add_subcommand("baselines", "List or prune the records");
    baselines->require_subcommand(1);
    WithBuild(Add(*baselines, "list", "List the records, newest first", "baselines list",
                  [this] { return RunBaselinesList(Build()); }));
    CLI::App* prune = WithBuild(Add(*baselines, "prune", "Drop old records, snapshots and rebuilds",
                                    "baselines prune --keep 3",
                                    [this] { return RunBaselinesPrune(Build(), prune_); }));
    prune->add_option("--keep", prune_.keep, "Newest records to keep for a suite and fingerprint")
        ->check(CLI::Range(0, 1000000))
        ->capture_default_str();
    prune->add_flag("--dry-run", prune_.dry_run, "Only say what would go");
  }

  void AddReports() {
    Add(app_, "machine", "Show this machine's fingerprint and peaks", "machine --json", [this] {
      return RunMachine(as_json_);
    })->add_flag("--json", as_json_, "Print JSON");
    WithBuild(Add(app_, "report", "Print the latest results as one table",
                  "report --build-dir build",
                  [this] {
                    return RunReport(Build(), {advisory_.begin(), advisory_.end()});
                  }))
        ->add_option("--advisory", advisory_, "A suite whose failures are findings about the host");
  }

  // An empty group keeps them out of the help.
  void AddCtestCommands() {
    const auto add = [this](const char* name, const std::function<int()>& run) {
      CLI::App* command = Add(app_, name, "Used by ctest", name, run)->group("");
      command->add_option("suite-file", suite_file_)->required();
      return command;
    };
    add("discover", [this] { return RunDiscover(suite_file_); });
    add("prepare", [this] { return RunPrepare(suite_file_); });
    add("launch", [this] { return RunLaunch(suite_file_, test_); })
        ->add_option("test", test_)
        ->required();
  }

  CLI::App app_{"Performance gates for GoogleTest", "peakgate"};
  std::function<int()> chosen_;
  std::string build_dir_ = "build";
  std::string configuration_;
  RecordOptions record_;
  PruneOptions prune_;
  bool as_json_ = false;
  std::vector<std::string> advisory_;
  std::string suite_file_;
  std::string test_;
};

}  // namespace
}  // namespace peakgate

int main(int argc, char** argv) {
  // Children share the output, so lines must leave in order.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return peakgate::CommandLine().Run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "peakgate: %s\n", error.what());
    return peakgate::kExitError;
  }
}
