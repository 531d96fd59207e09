#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>

#include "cli/bundle.h"
#include "cli/commands.h"

namespace peakgate {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", PEAKGATE_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Exit status: 0 fine; 1 a failed or unrecorded test, or a serious finding; 2 an error.");
    AddRecord();
    AddBaselines();
    AddReports();
    AddDiagnosis();
    AddBundle();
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

  void AddDiagnosis() {
    CLI::App* doctor =
        Add(app_, "doctor", "Find what costs speed on this machine, and in a binary",
            "doctor build/blas_perf", [this] { return RunDoctor(binary_, as_json_); });
    doctor->add_option("binary", binary_, "An ELF program or library; it is read, never run");
    doctor->add_flag("--json", as_json_, "Print JSON, which `peakgate diff` takes");

    CLI::App* diff =
        WithBuild(Add(app_, "diff", "List what differs between two machines or builds",
                      "diff docker.json host.json", [this] { return RunDiff(Build(), diff_); }));
    diff->add_option("a", diff_.a, "A record, a file from `doctor --json`, or a commit")
        ->required();
    diff->add_option("b", diff_.b, "The same, of any of the three kinds")->required();
    diff->add_option("--suite", diff_.suite, "Only this suite's records of a commit");
    diff->add_flag("--json", diff_.as_json, "Print JSON");
  }

  void AddBundle() {
    CLI::App* pack = WithBuild(Add(app_, "bundle", "Pack the suites for a host with no build tools",
                                   "bundle --build-dir build --output bundle.tar.gz",
                                   [this] { return RunBundle(Build(), bundle_); }));
    pack->add_option("--output", bundle_.output, "The archive")->capture_default_str();
    pack->add_option("--suite", bundle_.suites, "Only these suites; * and ? match");
    pack->add_option("--advisory", bundle_.advisory, "A suite whose failures are only findings");
    pack->add_option("--extra-suite", bundle_.extra_suites, "A test program to run when named");
    pack->add_option("--leave-out", bundle_.leave_out,
                     "Libraries that the host has; * and ? match");
    pack->add_option("--max-megabytes", bundle_.max_megabytes, "The archive must be smaller")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();

    CLI::App* run = Add(app_, "run-bundle", "Run the suites of this bundle", "",
                        [this] { return RunInBundle(bundle_run_); });
    run->group("")->footer(
        "Exit status: 0 fine; 1 a test failed; 2 an error; 77 nothing was judged.");
    run->add_option("--bundle", bundle_run_.bundle)->required()->group("");
    run->add_option("--output", bundle_run_.output, "The folder for the results")
        ->capture_default_str();
    run->add_option("--suite", bundle_run_.suites, "Only these suites; * and ? match");
    run->add_option("--tests", bundle_run_.tests, "Only these tests, as a GoogleTest filter");
    run->add_option("--timeout", bundle_run_.timeout_seconds, "Seconds for one test")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    run->add_flag("--require-gpu", bundle_run_.require_gpu, "Fail when no GPU test was judged");
    run->add_flag("--list", bundle_run_.list, "Only list the tests");

    WithBuild(Add(app_, "record-gpus", "Print a recording of this host's GPUs", "record-gpus",
                  [this] { return RunRecordGpus(Build()); }))
        ->group("");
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
  DiffOptions diff_;
  BundleOptions bundle_;
  BundleRunOptions bundle_run_;
  std::optional<std::string> binary_;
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
