#include "scratch_consumer.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>

#include "core/results/result_files.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "peakgate/machine.h"
#include "support/scratch_repository.h"

namespace peakgate::accuracy {
namespace {

constexpr const char* kSuiteFile = "accuracy_suite";
constexpr const char* kJemallocFile = "jemalloc_suite";
constexpr const char* kRivalFile = "rival";
constexpr const char* kLibraryFile = "libworkloads.so";
constexpr int kSkippedStatus = 77;  // of the launcher
const Variant kBaseline{"baseline"};

std::uint64_t LevelTwoBytes() {
  for (const Cache& cache : HostMachine().caches) {
    if (cache.level == 2) return cache.bytes;
  }
  throw Error("this machine reports no L2 cache, from which a working set is sized");
}

std::string EditHeader(const Variant& variant) {
  const std::uint64_t cache = LevelTwoBytes();
  return fmt::format(
      "#pragma once\n"
      "namespace accuracy {{\n"
      "inline constexpr int kAddedLibraryBytes = {};\n"
      "inline constexpr int kAddedTestBytes = {};\n"
      "inline constexpr int kEarlierAllocations = {};\n"
      "inline constexpr int kWorkPercent = {};\n"
      "inline constexpr int kChaseBytes = {};\n"
      "inline constexpr int kThreads = {};\n"
      "inline constexpr int kStalls = {};\n"
      "}}\n",
      variant.added_library_bytes, variant.added_test_bytes, variant.earlier_allocations,
      variant.work_percent, variant.fault == Fault::kOutgrownCache ? cache * 2 : cache / 4,
      variant.fault == Fault::kLostThread ? 1 : 2, variant.stalls);
}

// With the objects, which come first, since peakgate links again only what is up to date.
std::vector<fs::path> FilesOfVariant(const fs::path& build) {
  std::vector<fs::path> files = FilesBelow(build, build / "peakgate");
  std::erase_if(files, [](const fs::path& file) {
    return file.extension() != ".o" && file.extension() != ".a";
  });
  files.insert(files.end(), {kLibraryFile, kSuiteFile, kJemallocFile, kRivalFile});
  return files;
}

std::string HashFolder(const fs::path& folder) {
  std::vector<std::string> hashes;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) hashes.push_back(HashFile(entry.path()));
  }
  std::sort(hashes.begin(), hashes.end());
  return HashText(Join(hashes, ""));
}

// Of the first symbol whose mangled name holds `part`.
std::int64_t AddressIn(const fs::path& binary, std::string_view part) {
  for (const std::string& line : Split(RunChecked({{"nm", "--defined-only", binary}}), '\n')) {
    if (line.find(part) != std::string::npos && !line.ends_with(".cold")) {
      return std::stoll(line, nullptr, 16);
    }
  }
  throw Error("{}: has no symbol {}", binary.string(), part);
}

double FigureOf(const Result& result, const std::string& name) {
  return ByName(result.figures)[name];
}

// A failure that is no comparison, such as a crash, must not count as a slowdown caught.
bool IsComparison(const Result& result, const Trial& trial, const ExitStatus& status) {
  const std::string method =
      CaseNamed(trial.case_name).stored_only ? "stored" : ReplaceAll(trial.old_side, "far_", "");
  const bool failed = result.verdict == Verdict::kFail;
  return result.baseline && result.baseline->method == method &&
         (status.ok() || status.code == kSkippedStatus) != failed &&
         (!failed || FigureOf(result, "ratio") > 0);
}

}  // namespace

std::string RunChecked(const Command& command) {
  const Captured run = RunCaptured(command);
  if (!run.status.ok()) {
    throw Error("{} {}:\n{}{}", Join(command.arguments, " "), Describe(run.status), run.output,
                run.errors);
  }
  return run.output;
}

void CreateConsumer(const Command& surroundings, const fs::path& prefix, const fs::path& build,
                    const std::vector<std::string>& options) {
  const fs::path& source = surroundings.directory;
  fs::copy(PEAKGATE_ACCURACY_CONSUMER, source);
  WriteFileAtomically(source / "edit.h", EditHeader(kBaseline));
  GitIn(source, {"init", "--quiet"});
  Command configure = surroundings;
  configure.arguments = {"cmake",
                         "-S",
                         source,
                         "-B",
                         build,
                         "-G",
                         "Ninja",
                         "-DCMAKE_BUILD_TYPE=Release",
                         "-DCMAKE_PREFIX_PATH=" + prefix.string()};
  configure.arguments.insert(configure.arguments.end(), options.begin(), options.end());
  RunChecked(configure);
}

ScratchConsumer::ScratchConsumer(const fs::path& prefix, const fs::path& work_dir)
    : prefix_(fs::absolute(prefix)), root_(fs::absolute(work_dir) / "scratch-consumer") {
  if (!fs::exists(prefix_ / "bin/peakgate")) {
    throw Error("{}: has no bin/peakgate; install peakgate there first", prefix_.string());
  }
  const std::string inputs = Inputs();
  if (TryReadFile(root_ / "inputs") == inputs) return;
  Create();
  WriteFileAtomically(root_ / "inputs", inputs);
}

fs::path ScratchConsumer::CacheOf(const std::string& old_side) const {
  return root_ / (old_side == "far_snapshot" ? old_side + std::string(140, '_') : old_side);
}

std::vector<std::string> ScratchConsumer::Workloads() const {
  std::set<std::string> names;
  for (const std::string& line :
       Split(RunChecked(CommandFor({build_ / kSuiteFile, "--gtest_list_tests"})), '\n')) {
    if (line.starts_with("  ")) names.insert(Split(Split(line, ' ').front(), '/').back());
  }
  return {names.begin(), names.end()};
}

Command ScratchConsumer::CommandFor(std::vector<std::string> arguments,
                                    const std::string& old_side) const {
  Command command{std::move(arguments), source_, CleanVariables()};
  command.variables["PEAKGATE_CACHE"] = CacheOf(old_side);
  command.variables["PEAKGATE_SKIP_UNCHANGED"] = "off";
  return command;
}

std::string ScratchConsumer::Inputs() const {
  std::string inputs = root_.string() + HostMachine().cpu_model + HashFolder(prefix_) +
                       HashFolder(PEAKGATE_ACCURACY_CONSUMER);
  for (const Variant& variant : Variants()) inputs += variant.name + EditHeader(variant);
  return HashText(inputs);
}

void ScratchConsumer::Create() const {
  fs::remove_all(root_);
  fs::create_directories(root_);
  CreateConsumer(CommandFor({}), prefix_, build_);
  Build(kBaseline);
  fmt::print(stderr, "Recording the baseline\n");
  RunChecked(CommandFor({prefix_ / "bin/peakgate", "record", "--build-dir", build_}));
  RunChecked({{"cp", "--archive", CacheOf("snapshot"), CacheOf("far_snapshot")}});
  fmt::print(stderr, "Rebuilding the baseline\n");
  for (const std::string suite : {kSuiteFile, kJemallocFile}) {
    RunChecked(CommandFor({prefix_ / "bin/peakgate", "prepare", build_ / (suite + ".peakgate")},
                          "rebuild"));
  }
  for (const Variant& variant : Variants()) Build(variant);
}

void ScratchConsumer::Build(const Variant& variant) const {
  fmt::print(stderr, "Building {}\n", variant.name);
  WriteFileAtomically(source_ / "edit.h", EditHeader(variant));
  GitIn(source_, {"add", "--all"});
  GitIn(source_, {"commit", "--quiet", "--message", variant.name});
  RunChecked(CommandFor({"cmake", "--build", build_}));
  for (const fs::path& file : FilesOfVariant(build_)) {
    fs::create_directories((variants_ / variant.name / file).parent_path());
    fs::copy_file(build_ / file, variants_ / variant.name / file);
  }
}

std::string ScratchConsumer::DescribeMoves() const {
  std::string table =
      "| Variant | Library code moved by | Test code moved by | Earlier allocations |\n"
      "|---|---|---|---|\n";
  for (const Variant& variant : Variants()) {
    const auto move = [&](const char* file, std::string_view symbol) {
      const std::int64_t bytes = AddressIn(variants_ / variant.name / file, symbol) -
                                 AddressIn(variants_ / kBaseline.name / file, symbol);
      if (bytes == 0) throw Error("{}: the edit did not move the code of {}", variant.name, file);
      return bytes;
    };
    table +=
        fmt::format("| {} | {} B | {} B | {} |\n", variant.name, move(kLibraryFile, "8MakeWork"),
                    move(kSuiteFile, "8internal6Repeat"), variant.earlier_allocations);
  }
  return table;
}

fs::path ScratchConsumer::Rival(const std::string& variant) const {
  return variants_ / variant / kRivalFile;
}

fs::path ScratchConsumer::Library(const std::string& variant) const {
  return variants_ / variant / kLibraryFile;
}

Trial ScratchConsumer::Judge(Trial trial) const {
  for (const fs::path& file : FilesOfVariant(variants_ / trial.variant)) {
    fs::remove(build_ / file);
    fs::create_hard_link(variants_ / trial.variant / file, build_ / file);
  }
  fs::remove_all(build_ / "peakgate/results");
  const Case& tried = CaseNamed(trial.case_name);
  Command command = CommandFor(
      {build_ / (trial.jemalloc ? kJemallocFile : kSuiteFile), "--gtest_filter=*" + trial.workload},
      trial.old_side);
  if (tried.benchmark()) {
    command.arguments = {prefix_ / "bin/peakgate", "launch", build_ / "rival.peakgate",
                         trial.workload + "/real_time"};
  }
  if (!tried.tolerance.empty()) command.variables["PEAKGATE_TOLERANCE"] = tried.tolerance;
  if (tried.stored_only) command.variables["PEAKGATE_REPLAY"] = "off";

  const auto start = std::chrono::steady_clock::now();
  const Captured run = RunCaptured(command);
  trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  const std::vector<Result> results = ReadResults(build_);
  if (results.empty() || !IsComparison(results.front(), trial, run.status)) {
    trial.verdict = "error";
    trial.message = fmt::format("The test {}:\n{}{}", Describe(run.status), run.output, run.errors);
    return trial;
  }
  const Result& result = results.front();
  trial.verdict = NameOf(result.verdict);
  trial.call_seconds = FigureOf(result, "seconds");
  trial.baseline_seconds = FigureOf(result, "baseline_seconds");
  trial.ratio = FigureOf(result, "ratio");
  trial.verdict_seconds = trial.seconds - FigureOf(result, "cause_seconds");
  trial.pairs = static_cast<int>(FigureOf(result, "pairs"));
  if (result.verdict != (tried.unchanged() ? Verdict::kPass : Verdict::kFail)) {
    trial.message = MessageOf(result);
  }
  return trial;
}

Trial ScratchConsumer::MeasureOverhead(Trial trial) const {
  const std::string output = RunChecked(CommandFor({build_ / "overhead", trial.workload}));
  const std::vector<std::string> words = Split(Trim(output), ' ');
  trial.baseline_seconds = ParseNumber(words.at(0)).value();
  trial.call_seconds = ParseNumber(words.at(1)).value();
  return trial;
}

}  // namespace peakgate::accuracy
