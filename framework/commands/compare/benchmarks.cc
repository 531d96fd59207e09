// Two Google Benchmark programs, or two results files of one harness.

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "causes/side_profile.h"
#include "commands/commands.h"
#include "commands/compare/compare.h"
#include "commands/compare/live_sides.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "gate/regression/benchmark_files.h"
#include "machine/lock/machine_lock.h"
#include "runner/results/conclusion.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/google_benchmark/listing.h"
#include "subjects/google_benchmark/pairing.h"
#include "subjects/harness_files/harness.h"
#include "subjects/harness_files/readers.h"

namespace peakgate::gbench {
namespace {

// By content, since a file from Windows or an artefact store has any mode.
bool IsProgram(const std::string& path) {
  if (!fs::is_regular_file(path)) {
    throw Error("{}: {}", path,
                fs::exists(path) ? "is not a regular file" : "there is no such file");
  }
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const bool is_program = start == "\177ELF" || start.starts_with("#!");
  if (is_program && ::access(path.c_str(), X_OK) != 0) {
    throw Error("{}: may not be run; chmod +x {}", path, ShellQuote(path));
  }
  return is_program;
}

// What only one of them tells is no difference.
bool HardwareDiffers(const BenchmarkFile& a, const BenchmarkFile& b) {
  const auto differ = []<typename T>(const T& x, const T& y) {
    return x != y && x != T() && y != T();
  };
  return differ(a.cpus, b.cpus) || differ(a.processor, b.processor) || differ(a.caches, b.caches);
}

std::string HardwareOf(const BenchmarkFile& file) {
  std::vector<std::string> parts = {file.cpus == 0 ? "" : FormatCount(file.cpus, "CPU"),
                                    file.processor, file.caches};
  std::erase(parts, "");
  return Printable(Join(parts, ", "));
}

// Prints each verdict as it comes, then the failures in full.
class Comparer {
 public:
  explicit Comparer(const CompareOptions& options)
      : options_(options), settings_(AssertionWithoutProject({}, "", options).project.settings) {}

  int CompareFiles() {
    if (!options_.arguments.empty()) throw Error("--arg is for programs, and these are files");
    const BenchmarkFile old_file = ReadResultsFile(options_.old_path);
    const BenchmarkFile new_file = ReadResultsFile(options_.new_path);
    const FileHarness& harness = HarnessOf(new_file);
    if (old_file.kind != new_file.kind) {
      throw Error(
          "{} is from {}, and {} from {}. They time code in different ways, so give two files of "
          "one harness",
          options_.old_path, HarnessOf(old_file).title, options_.new_path, harness.title);
    }
    std::map<std::string, const Benchmark*> old_side;
    std::map<std::string, const Benchmark*> new_side;
    const std::vector<std::string> old_names = Index(old_file, old_side);
    const std::vector<std::string> new_names = Index(new_file, new_side);
    fmt::print(
        "These are stored numbers: nothing is run, so a small change cannot be told from noise.\n"
        "{}\n",
        harness.advice);
    if (HardwareDiffers(old_file, new_file)) {
      fmt::print("warning: the files are from different hardware: ({}) and ({})\n",
                 HardwareOf(old_file), HardwareOf(new_file));
    }
    return JudgeAll(
        old_names, new_names, [&](Assertion& assertion, Explanation& /*explanation*/, bool is_new) {
          Evidence& evidence = assertion.evidence;
          const Benchmark& benchmark = *new_side.at(assertion.name.test);
          evidence.today = ObservationOf(benchmark);
          if (is_new) return;
          FileComparison files = gbench::CompareFiles(*old_side.at(assertion.name.test), benchmark,
                                                      evidence.tolerance);
          if (harness.per != nullptr) files.new_side.per = harness.per;
          evidence.baselines.push_back({.label = options_.old_path, .files = std::move(files)});
        });
  }

  int CompareLive() {
    const Command old_program = ProgramAt(options_.old_path);
    const Command new_program = ProgramAt(options_.new_path);
    const std::vector<std::string> old_names = NamesIn(old_program);
    const std::vector<std::string> new_names = NamesIn(new_program);
    const std::optional<FileLock> lock = LockMachine();
    fmt::print("Running both programs, in fresh pairs of processes.\n");
    return JudgeAll(
        old_names, new_names, [&](Assertion& assertion, Explanation& explanation, bool is_new) {
          assertion.project.suite = SuiteOfSide({}, {"new", new_program});
          assertion.assertions_in_run = new_names.size();
          BenchmarkSubject subject(assertion.project, assertion.name.test, new_program);
          assertion.subject = &subject;
          ObserveToday(assertion);
          if (!is_new)
            CompareLiveSides(assertion, {"old", old_program}, options_.old_path, explanation);
        });
  }

 private:
  static std::vector<std::string> Index(const BenchmarkFile& file,
                                        std::map<std::string, const Benchmark*>& index) {
    std::vector<std::string> names;
    for (const Benchmark& benchmark : file.benchmarks) {
      names.push_back(benchmark.name);
      index[benchmark.name] = &benchmark;
    }
    return names;
  }

  static std::vector<std::string> NamesIn(const Command& program) {
    std::vector<std::string> names = ListBenchmarks(program);
    if (names.empty()) {
      throw Error("{}: lists no benchmark; is it a Google Benchmark program?",
                  program.arguments.front());
    }
    return names;
  }

  Command ProgramAt(const std::string& path) const {
    Command command{.arguments = options_.arguments};
    command.arguments.insert(command.arguments.begin(), fs::absolute(path));
    return command;
  }

  int JudgeAll(std::vector<std::string> old_names, std::vector<std::string> new_names,
               const std::function<void(Assertion&, Explanation&, bool is_new)>& judge) const {
    const auto left_out = [&](const std::string& name) {
      return !MatchesFilter(name, options_.filter);
    };
    std::erase_if(old_names, left_out);
    std::erase_if(new_names, left_out);
    std::set<std::string> gone(old_names.begin(), old_names.end());
    if (std::none_of(new_names.begin(), new_names.end(),
                     [&](const std::string& name) { return gone.contains(name); })) {
      throw Error("{} and {} have no benchmark in common{}", options_.old_path, options_.new_path,
                  options_.filter == "*" ? "" : " that --filter matches; it takes * and ?");
    }
    std::size_t width = 0;
    for (const std::string& name : new_names) width = std::max(width, name.size());
    width = std::min<std::size_t>(width, 60);
    std::map<Verdict, int> counts;
    std::string messages;
    fmt::print("\n");
    for (const std::string& name : new_names) {
      Assertion assertion = AssertionWithoutProject({}, name, options_);
      assertion.evidence.why_no_baseline = "it is not in " + options_.old_path;
      Explanation explanation;
      const bool is_new = gone.erase(name) == 0;
      GatherGuarded(assertion, [&] { judge(assertion, explanation, is_new); });
      assertion.subject = nullptr;  // it has ended, and has been blamed
      const Result result = Conclude(assertion, explanation);
      ++counts[result.verdict];
      fmt::print(
          "{:<12}  {:<{}}  {}\n", NameOf(result.verdict), Printable(name), width,
          is_new && result.verdict == Verdict::kNoBaseline ? "new" : Printable(result.brief));
      if (result.verdict == Verdict::kFail ||
          std::any_of(result.details.begin(), result.details.end(),
                      [](const Detail& detail) { return detail.label == "warning"; })) {
        messages += fmt::format("\n{}\n", MessageOf(result));
      }
    }
    for (const std::string& name : gone) fmt::print("{:<12}  {}\n", "gone", Printable(name));
    std::vector<std::string> tally;
    tally.reserve(counts.size());
    for (const auto& [verdict, count] : counts) {
      tally.push_back(fmt::format("{} {}", count, NameOf(verdict)));
    }
    const bool judged = std::any_of(counts.begin(), counts.end(),
                                    [](const auto& entry) { return IsJudged(entry.first); });
    fmt::print("{}\n{}.{}\n", messages, Join(tally, ", "), judged ? "" : " Nothing was judged.");
    const bool fails_on_gone = !gone.empty() && settings_.fail_on.contains(FailOn::kGone);
    if (fails_on_gone) fmt::print("A benchmark is gone, and that is set to fail.\n");
    if (counts.contains(Verdict::kFail) || fails_on_gone) return kExitFailure;
    return judged ? kExitFine : kExitSkipped;
  }

  const CompareOptions& options_;
  Settings settings_;
};

}  // namespace
}  // namespace peakgate::gbench

namespace peakgate {

int CompareBenchmarks(const CompareOptions& options) {
  const bool live = gbench::IsProgram(options.old_path);
  if (gbench::IsProgram(options.new_path) != live) {
    throw Error("{} is a program and {} is not; give two programs, or two results files",
                live ? options.old_path : options.new_path,
                live ? options.new_path : options.old_path);
  }
  gbench::Comparer comparer(options);
  return live ? comparer.CompareLive() : comparer.CompareFiles();
}

}  // namespace peakgate
