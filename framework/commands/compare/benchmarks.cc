// Two Google Benchmark programs, or two of their files.

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "commands/commands.h"
#include "commands/compare/compare.h"
#include "commands/compare/live_sides.h"
#include "core/settings/values.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/full_environment.h"
#include "elf/libraries.h"
#include "gate/causes/find_causes.h"
#include "gate/causes/side_profile.h"
#include "gate/regression/benchmark_files.h"
#include "gate/regression/changes.h"
#include "machine/cpu/facts.h"
#include "machine/lock/machine_lock.h"
#include "protocol/requests.h"
#include "subjects/google_benchmark/benchmark_subject.h"
#include "subjects/google_benchmark/listing.h"
#include "subjects/google_benchmark/pairing.h"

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

// Prints each verdict as it comes, then the failures in full.
class Comparer {
 public:
  explicit Comparer(const CompareOptions& options)
      : options_(options),
        settings_(LoadSettings(fs::current_path(), fs::current_path(), CurrentVariables())) {
    if (options.tolerance) tolerance_ = ParseTolerance(*options.tolerance, "--tolerance");
  }

  int CompareFiles() {
    if (!options_.arguments.empty()) throw Error("--arg is for programs, and these are files");
    const BenchmarkFile old_file = ReadBenchmarkFile(options_.old_path);
    const BenchmarkFile new_file = ReadBenchmarkFile(options_.new_path);
    std::map<std::string, const Benchmark*> old_side;
    std::map<std::string, const Benchmark*> new_side;
    const std::vector<std::string> old_names = Index(old_file, old_side);
    const std::vector<std::string> new_names = Index(new_file, new_side);
    fmt::print(
        "These are stored numbers: nothing is run, so a small change cannot be told from noise.\n"
        "Use --benchmark_repetitions=5 or more or, better, compare the two programs.\n");
    if (old_file.cpus != new_file.cpus || old_file.caches != new_file.caches) {
      fmt::print("warning: the files are from different hardware: {} ({}) and {} ({})\n",
                 FormatCount(old_file.cpus, "CPU"), old_file.caches,
                 FormatCount(new_file.cpus, "CPU"), new_file.caches);
    }
    return JudgeAll(old_names, new_names, [&](Assertion& assertion, bool is_new) {
      Result& result = assertion.result;
      const Benchmark& benchmark = *new_side.at(result.test);
      if (is_new) return EndAsNew(result, ObservationOf(benchmark));
      EndByFiles(result, *old_side.at(result.test), benchmark, TermsOf(assertion));
    });
  }

  int CompareLive() {
    const Command old_program = ProgramAt(options_.old_path);
    const Command new_program = ProgramAt(options_.new_path);
    const std::vector<std::string> old_names = NamesIn(old_program);
    const std::vector<std::string> new_names = NamesIn(new_program);
    const std::optional<FileLock> lock = LockMachine();
    fmt::print("Running both programs, in fresh pairs of processes.\n");
    return JudgeAll(old_names, new_names, [&](Assertion& assertion, bool is_new) {
      assertion.project.suite = SuiteOfSide({}, {"new", new_program});
      BenchmarkSubject subject(assertion.project, assertion.result.test, new_program);
      const Budget budget(RealClock(), assertion.project.settings.budget,
                          static_cast<int>(new_names.size()));
      if (is_new) return EndAsNew(assertion.result, subject.Observe(budget));
      const Side old_side{"old", old_program};
      assertion.subject = &subject;
      subject.Observe(budget);
      assertion.inspect = [state = subject.Inspect()] { return state; };
      const Comparison comparison = JudgeLiveSides(assertion, old_side, TermsOf(assertion), budget);
      if (assertion.result.verdict == Verdict::kFail && FindFigure(assertion.result, "ratio")) {
        ShowDifferences(assertion.result, old_side, subject.Today(), comparison);
      }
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

  Terms TermsOf(const Assertion& assertion) const {
    return {.tolerance = tolerance_.value_or(assertion.Tolerance(std::nullopt)),
            .old_name = options_.old_path,
            .brief_old_name = "the old program",
            .method = "live"};
  }

  void EndAsNew(Result& result, const Observation& seen) const {
    if (EndIfNotRun(result, seen)) return;
    End(result, Verdict::kNoBaseline, fmt::format("is not in {}", options_.old_path), "new");
  }

  static void ShowDifferences(Result& result, const Side& old_side, const Side& new_side,
                              const Comparison& comparison) {
    const auto environment = [&](const Side& side, const Observation& seen) {
      return FullEnvironment(SuiteOfSide({}, side), AllOf(seen.libraries), side.command.variables,
                             BlasQuestion::kAnyLibrary);
    };
    const std::vector<Difference> changes = Differences(environment(old_side, comparison.old_side),
                                                        environment(new_side, comparison.new_side));
    if (!changes.empty()) result.Add("changed", DescribeChanges(changes));
  }

  int JudgeAll(std::vector<std::string> old_names, std::vector<std::string> new_names,
               const std::function<void(Assertion&, bool is_new)>& judge) const {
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
      Assertion assertion{.project = {.settings = settings_, .fingerprint = hardware_},
                          .result = {.test = name, .assertion = kNoRegression}};
      JudgeGuarded(assertion, [&] { judge(assertion, gone.erase(name) == 0); });
      assertion.subject = nullptr;  // it has ended, and has been blamed
      CompleteResult(assertion);
      const Result& result = assertion.result;
      ++counts[result.verdict];
      fmt::print("{:<12}  {:<{}}  {}\n", NameOf(result.verdict), Printable(name), width,
                 Printable(result.brief));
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
    return counts.contains(Verdict::kFail) || fails_on_gone ? kExitFailure : kExitFine;
  }

  const CompareOptions& options_;
  Settings settings_;
  std::optional<double> tolerance_;
  Fingerprint hardware_ = FingerprintOf(HostMachine());
};

}  // namespace
}  // namespace peakgate::gbench

namespace peakgate {

int CompareBenchmarks(const CompareOptions& options) {
  const bool live = gbench::IsProgram(options.old_path);
  if (gbench::IsProgram(options.new_path) != live) {
    throw Error("{} is a program and {} is not; give two programs, or two JSON files",
                live ? options.old_path : options.new_path,
                live ? options.new_path : options.old_path);
  }
  gbench::Comparer comparer(options);
  return live ? comparer.CompareLive() : comparer.CompareFiles();
}

}  // namespace peakgate
