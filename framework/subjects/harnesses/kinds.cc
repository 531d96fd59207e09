// C++ harnesses whose one run measures many benchmarks. Each is a row of a command.

#include <algorithm>

#include "core/system/text.h"
#include "subjects/command/command_subject.h"
#include "subjects/command/side_command.h"
#include "subjects/harness_files/readers.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

using Words = std::vector<std::string>;
using Reader = gbench::BenchmarkFile (*)(std::string_view bytes, const std::string& name);

class HarnessSource final : public FigureSource {
 public:
  // With a `file_flag`, the results are in the file that follows it, and otherwise in the output.
  // The names of the rows lose the `prefix`.
  HarnessSource(Reader read, Words flags, std::string file_flag = "", std::string prefix = "")
      : read_(read),
        flags_(std::move(flags)),
        file_flag_(std::move(file_flag)),
        prefix_(std::move(prefix)) {}

  void Prepare(Command& command) const override {
    command.arguments.insert(command.arguments.end(), flags_.begin(), flags_.end());
    if (file_flag_.empty()) return;
    fs::remove(File());
    command.arguments.insert(command.arguments.end(), {file_flag_, File()});
  }

  RunFigures Read(std::string_view output) const override {
    gbench::BenchmarkFile file;
    try {
      file = file_flag_.empty() ? read_(output, "its output") : read_(ReadFile(File()), "its file");
    } catch (const Error& error) {
      throw Error("gave no results that can be read: {}", error.what());
    }
    RunFigures figures;
    for (const gbench::Benchmark& benchmark : file.benchmarks) {
      if (!benchmark.name.starts_with(prefix_)) continue;
      RunFigure& figure = figures[benchmark.name.substr(prefix_.size())];
      if (benchmark.error) figure.error = benchmark.error->empty() ? "it failed" : *benchmark.error;
      if (benchmark.skip) figure.skip = benchmark.skip->empty() ? "by itself" : *benchmark.skip;
      if (benchmark.Ran()) figure.amount = gbench::Summarize(benchmark).seconds;
      if (benchmark.Ran() && figure.amount <= 0)
        figure.error = "it takes no time, so its work was optimised away";
    }
    return figures;
  }

 private:
  fs::path File() const { return folder_.path() / "results"; }

  Reader read_;
  Words flags_;
  std::string file_flag_;
  std::string prefix_;
  TemporaryFolder folder_;
};

// The pattern that picks this one test case.
std::string Catch2Pattern(const std::string& name) {
  std::string pattern;
  for (const char c : name) {
    if (std::string_view("\\,[]~\"*").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  // A star cannot be escaped at either end, where it stands for itself and more.
  return ReplaceAll(pattern.starts_with('-') ? "*" + pattern : pattern, "\\*", "*");
}

// Only a run tells which test cases hold a benchmark.
std::set<std::string> ListCatch2Cases(const Suite& suite, const Command& start) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "results";
  Command command = CommandToStart(suite, start);
  Words& words = command.arguments;
  const bool chooses_tests = std::any_of(
      words.begin() + 1, words.end(),
      [](const std::string& word) { return word.find_first_of("[*~") != std::string::npos; });
  if (!chooses_tests) words.emplace_back("[!benchmark],[benchmark],[bench],[perf],~[.]");
  words.insert(words.end(), {"--reporter", "xml", "--out", file, "--benchmark-no-analysis",
                             "--benchmark-samples", "1", "--benchmark-warmup-time", "0"});
  const Captured run = RunForList(command);
  const std::string xml = TryReadFile(file).value_or("");
  if (xml.empty() || run.status.signal != 0) {
    throw Error(
        "{} {} and listed no benchmarks; is it built with Catch2 2.11.2 or later, and in "
        "release 2 with CATCH_CONFIG_ENABLE_BENCHMARKING?\n{}",
        suite.name, Describe(run.status), TailOf(run.output + run.errors));
  }
  std::set<std::string> cases;
  for (const std::string& name : Catch2CasesWithBenchmarks(xml, suite.name + "'s results")) {
    if (MatchesFilter(name, suite.test_filter)) cases.insert(name);
  }
  return cases;
}

std::unique_ptr<Subject> OpenCatch2(const Project& project, const WorkloadChoice& choice,
                                    const Command& today) {
  const std::string& test = choice.name.test;
  return OpenCommand(project, choice, today,
                     std::make_unique<HarnessSource>(
                         ParseCatch2,
                         Words{Catch2Pattern(test), "--reporter", "xml", "--benchmark-no-analysis",
                               "--benchmark-warmup-time", "5"},
                         "--out", test + "/"));
}

std::unique_ptr<Subject> OpenNanobench(const Project& project, const WorkloadChoice& choice,
                                       const Command& today) {
  return OpenCommand(project, choice, today,
                     std::make_unique<HarnessSource>(ParseNanobench, Words()));
}

std::unique_ptr<Subject> OpenNvbench(const Project& project, const WorkloadChoice& choice,
                                     const Command& today) {
  return OpenCommand(project, choice, today,
                     std::make_unique<HarnessSource>(ParseNvbench, Words(), "--json"));
}

}  // namespace

constinit const Kind kCatch2Kind = {
    .name = "catch2", .noun = "Catch2 program", .list_tests = ListCatch2Cases, .open = OpenCatch2};
constinit const Kind kNanobenchKind = {
    .name = "nanobench", .noun = "nanobench program", .open = OpenNanobench};
constinit const Kind kNvbenchKind = {
    .name = "nvbench", .noun = "nvbench program", .open = OpenNvbench};

}  // namespace peakgate
