// Runs a bundle's suites, in place of ctest.

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "base/clock.h"
#include "commands/bundle/bundle.h"
#include "commands/bundle/stage.h"
#include "core/results/result_files.h"
#include "core/settings/settings.h"
#include "core/system/error.h"
#include "core/system/file_lock.h"
#include "core/system/text.h"
#include "machine/gpu/recording.h"
#include "reports/text_report.h"
#include "reports/verdicts/result_of.h"
#include "store/project/origin.h"

namespace peakgate {
namespace {

// The label of the suites that --require-gpu is about.
constexpr const char* kGpuLabel = "gpu";

void PrintBundledTests(const BundleManifest& manifest, const BundleRunOptions& options) {
  for (const BundledSuite& suite : ChooseBundledTests(manifest, options)) {
    for (const std::string& test : suite.tests) fmt::print("{} {}\n", suite.name, test);
  }
  for (const BundledSuite& suite : manifest.suites) {
    if (suite.on_request && options.suites.empty()) {
      fmt::print(stderr, "{0} runs only with --suite {0}\n", suite.name);
    }
  }
}

FileLock ClaimOutputFolder(const fs::path& output) {
  if (output.native().find('\n') != std::string::npos) {
    throw Error("--output {}: the path cannot hold a line break", Printable(output.string()));
  }
  std::error_code error;
  fs::create_directories(output / "peakgate", error);
  if (error) throw Error("--output {}: cannot be made: {}", output.string(), error.message());
  std::optional<FileLock> lock = FileLock::Try(output / "peakgate" / "lock");
  if (!lock) throw Error("--output {}: another run writes there; choose another", output.string());
  for (const char* earlier : {kRunSummaryFile, "report.txt", "gpus.json", "doctor.json"}) {
    fs::remove(output / earlier);
  }
  fs::remove_all(output / "peakgate" / "results");
  fs::remove_all(output / "peakgate" / "gpus");
  return std::move(*lock);
}

Result Stamped(Result result, const BundleManifest& manifest) {
  StampOrigin(result, manifest.commit, manifest.modified);
  return result;
}

class BundleRun {
 public:
  BundleRun(const fs::path& bundle, const BundleManifest& manifest, const fs::path& output,
            const BundleRunOptions& options)
      : manifest_(&manifest),
        output_(output),
        timeout_(options.timeout_seconds),
        time_limit_(options.time_limit_seconds.value_or(INFINITY)),
        stage_(bundle, output),
        settings_(LoadSettings(bundle, bundle, stage_.Tool({}).variables)),
        log_(::open((output / "log.txt").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!log_) throw Error("{}/log.txt: cannot be written: {}", output.string(), ErrnoText(errno));
  }

  // Keeps what a command of the tool prints. Its exit status may only mean that it found something.
  void Keep(const char* file, std::vector<std::string> arguments) const {
    const Descriptor printed = MakeMemoryFile();
    const std::optional<ExitStatus> status =
        Run(stage_.Tool(std::move(arguments)), printed.get(), timeout_);
    if (status && status->signal == 0 && status->code <= kExitFailure) {
      WriteFileAtomically(output_ / file, ReadMemoryFile(printed));
    } else {
      fmt::print("warning: there is no {}: the tool {}; see log.txt\n", file,
                 status ? Describe(*status) : "timed out");
    }
  }

  // An extra suite may start other extra programs, and finds them beside itself.
  void AddExtraPrograms(const BundleManifest& manifest) const {
    for (const BundledSuite& suite : manifest.suites) {
      if (suite.on_request) stage_.Add(suite);
    }
  }

  // Returns whether it is a suite for GPUs.
  bool RunSuite(const BundledSuite& bundled) const {
    const fs::path file = stage_.Add(bundled);
    const Suite suite = ReadSuite(file);
    const std::string why_not = stage_.WhyNotLoadable(bundled, suite);
    for (const std::string& test : bundled.tests) {
      const char* ending =
          why_not.empty() ? RunTest(suite, file, test) : Skip(suite, test, why_not);
      fmt::print("{:<13} {}.{}\n", ending, suite.name, Printable(test));
    }
    return std::count(suite.labels.begin(), suite.labels.end(), kGpuLabel) > 0;
  }

 private:
  // Nothing when it ran out of time, and was killed.
  std::optional<ExitStatus> Run(const Command& command, int output, Seconds timeout) const {
    const Descriptor nothing = MakeMemoryFile();
    Child child(command, {.input = nothing.get(), .output = output, .errors = log_.get()});
    const auto start = std::chrono::steady_clock::now();
    while (!child.HasExited()) {
      const Seconds elapsed = std::chrono::steady_clock::now() - start;
      if (elapsed > timeout) return std::nullopt;
      // Seldom, so as not to disturb the measuring.
      std::this_thread::sleep_for(Seconds(std::clamp(elapsed.count() / 8, 0.002, 0.2)));
    }
    return child.Wait();
  }

  const char* RunTest(const Suite& suite, const fs::path& file, const std::string& test) const {
    Command command = stage_.Tool({"launch", file, test});
    for (const auto& [name, value] : DeclaredVariables(suite)) {
      // Those would lead back to the build machine's files.
      if (!name.starts_with("LD_")) command.variables[name] = value;
    }
    command.variables[kBuiltFromVariable] = BuiltFromValue(manifest_->commit, manifest_->modified);
    const Seconds left = time_limit_ - (std::chrono::steady_clock::now() - start_);
    const bool starts = left > Seconds::zero();
    const std::optional<ExitStatus> status =
        starts ? Run(command, log_.get(), std::min(timeout_, left)) : std::nullopt;
    if (status && status->ok()) return "passed";
    std::set<Verdict> verdicts;
    for (const Result& result : ReadResults(output_)) {
      if (result.suite == suite.name && result.test == test) verdicts.insert(result.verdict);
    }
    if (status && status->code == kExitSkipped) {
      return verdicts.contains(Verdict::kPass) ? "partly judged" : "not judged";
    }
    // However it failed, the report must show it.
    if (!verdicts.contains(Verdict::kFail)) {
      std::string brief = starts ? "timed out" : "not run, as the time limit had passed";
      if (status) brief = "the launcher " + Describe(*status);
      WriteResult(output_, Stamped({.suite = suite.name,
                                    .test = test,
                                    .assertion = kWholeTest,
                                    .summary = fmt::format("{}: {}; see log.txt.", test, brief),
                                    .brief = brief},
                                   *manifest_));
    }
    return status ? "FAILED" : "TIMED OUT";
  }

  const char* Skip(const Suite& suite, const std::string& test, const std::string& why) const {
    const Result result = ResultOfInterruption(
        {.settings = settings_}, {.suite = suite.name, .test = test, .assertion = kWholeTest},
        {Reason::kNotLoadable, why});
    WriteResult(output_, Stamped(result, *manifest_));
    return result.verdict == Verdict::kFail ? "FAILED" : "not judged";
  }

  const BundleManifest* manifest_;
  fs::path output_;
  Seconds timeout_;
  Seconds time_limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  BundleStage stage_;
  Settings settings_;
  Descriptor log_;
};

int ConcludeBundleRun(const fs::path& output, const BundleManifest& manifest,
                      const std::set<std::string>& gpu_suites, bool require_gpu) {
  ReportInput input{.results = ReadResults(output)};
  for (const BundledSuite& suite : manifest.suites) {
    if (suite.advisory) input.advisory_suites.insert(suite.name);
  }
  bool judged = false;
  bool gpu_judged = false;
  for (const Result& result : input.results) {
    judged |= IsJudged(result.verdict);
    gpu_judged |= IsJudged(result.verdict) && gpu_suites.contains(result.suite);
  }
  if (require_gpu && !gpu_judged) {
    input.results.push_back({.suite = "*",
                             .test = "*",
                             .assertion = kWholeTest,
                             .summary = "No GPU test was judged, and --require-gpu asks for one.",
                             .brief = "no GPU test was judged"});
    StampOrigin(input.results.back(), manifest.commit, manifest.modified);
    WriteResult(output, input.results.back());
  }
  std::string report = FormatTextReport(input, /*list_passes=*/true);
  if (!require_gpu && !gpu_judged && !gpu_suites.empty()) {
    report += "No GPU test was judged. --require-gpu makes that a failure.\n";
  }
  int status = judged ? kExitFine : kExitSkipped;
  if (HasFailure(input)) status = kExitFailure;
  WriteFileAtomically(output / "report.txt", report);
  WriteRunSummary(output, manifest, status);
  fmt::print("\n{}\nThe results are in {}\n", report, output.string());
  return status;
}

}  // namespace

std::vector<BundledSuite> ChooseBundledTests(const BundleManifest& manifest,
                                             const BundleRunOptions& options) {
  std::set<std::string> names;
  for (const BundledSuite& suite : manifest.suites) names.insert(suite.name);
  const std::set<std::string> matching = SuitesMatching(options.suites, names, "--suite");
  std::vector<BundledSuite> chosen;
  for (BundledSuite suite : manifest.suites) {
    const bool named = std::count(options.suites.begin(), options.suites.end(), suite.name) > 0;
    const bool matches = options.suites.empty() || matching.contains(suite.name);
    std::erase_if(suite.tests,
                  [&](const std::string& test) { return !MatchesFilter(test, options.tests); });
    if ((suite.on_request ? named : matches) && !suite.tests.empty()) chosen.push_back(suite);
  }
  if (chosen.empty()) {
    throw Error("--tests {}: no test of the chosen suites matches; see --list",
                Printable(options.tests));
  }
  return chosen;
}

int RunInBundle(const BundleRunOptions& options) {
  const fs::path bundle = fs::canonical(options.bundle);
  const BundleManifest manifest = ReadBundleManifest(bundle);
  if (options.list) {
    PrintBundledTests(manifest, options);
    return kExitFine;
  }
  const std::vector<BundledSuite> suites = ChooseBundledTests(manifest, options);
  if (options.output.empty()) throw Error("--output needs a folder");
  const fs::path output = fs::weakly_canonical(fs::absolute(options.output));
  const FileLock lock = ClaimOutputFolder(output);
  const BundleRun run(bundle, manifest, output, options);
  // First, while the machine is idle.
  run.Keep("doctor.json", {"doctor", "--json"});
  std::set<std::string> gpu_suites;
  for (const BundledSuite& suite : suites) {
    if (suite.on_request) run.AddExtraPrograms(manifest);
    if (run.RunSuite(suite)) gpu_suites.insert(suite.name);
  }
  // In a child, since a sick driver can hang whoever asks it.
  run.Keep("gpus.json", {"record-gpus", "--build-dir", output});
  return ConcludeBundleRun(output, manifest, gpu_suites, options.require_gpu);
}

int RunRecordGpus(const BuildChoice& build) {
  fmt::print("{}", FormatJson(GpuFactsToJson(RecordGpus(build.build_dir))));
  return kExitFine;
}

}  // namespace peakgate
