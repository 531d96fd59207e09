// Each test case with benchmarks is a test, and its benchmarks are the rows.

#include <algorithm>

#include "core/system/text.h"
#include "subjects/command/command_subject.h"
#include "subjects/command/side_command.h"
#include "subjects/harnesses/harness_source.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

using Words = std::vector<std::string>;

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

// Catch2 refuses a flag that comes twice. Each of these takes a value.
void DropCatch2Flags(Words& words, const char* flags) {
  for (auto word = words.begin() + 1; word != words.end();) {
    const std::size_t equals = word->find('=');
    const bool has_next = equals == std::string::npos && word + 1 != words.end();
    const Words names = Split(flags, ' ');
    word = std::count(names.begin(), names.end(), word->substr(0, equals)) > 0
               ? words.erase(word, word + (has_next ? 2 : 1))
               : word + 1;
  }
}

// The user's own counts hold, and the user's reporter does not.
void AddCatch2Flags(Words& words, int samples, int warm_up_milliseconds) {
  DropCatch2Flags(words, "-r --reporter -o --out");
  std::erase(words, "--benchmark-no-analysis");
  words.insert(words.end(), {"--reporter", "xml", "--benchmark-no-analysis"});
  for (const auto& [flag, value] : {std::pair("--benchmark-samples", samples),
                                    std::pair("--benchmark-warmup-time", warm_up_milliseconds)}) {
    if (Join(words, " ").find(flag) == std::string::npos)
      words.insert(words.end(), {flag, std::to_string(value)});
  }
}

class Catch2Source final : public HarnessSource {
 public:
  explicit Catch2Source(const std::string& test)
      : HarnessSource(ParseCatch2, "--out", test + "/"), pattern_(Catch2Pattern(test)) {}

  // Each run spends most of a second on Catch2's clock, so its samples should take as long.
  void Plan(const RunFigures& figures) override {
    constexpr double kShortestSample = 30e-6;  // a thousand ticks of the clock
    double round = kShortestSample;
    for (const auto& [name, figure] : figures) round += std::max(figure.amount, kShortestSample);
    samples_ = static_cast<int>(std::clamp(0.5 / round, 5.0, 5000.0));
  }

  void Prepare(Command& command) const override {
    command.arguments.push_back(pattern_);
    AddCatch2Flags(command.arguments, samples_, 5);
    HarnessSource::Prepare(command);
  }

  bool UsesChrono() const override { return true; }

  std::optional<std::size_t> RowUnderWay(std::string_view /*output*/) const override {
    const std::string xml = TryReadFile(File()).value_or("");
    const auto count = [&](std::string_view tag) {
      return (xml.size() - ReplaceAll(xml, tag, "").size()) / tag.size();
    };
    const std::size_t ended = count("</BenchmarkResults");
    return count("<BenchmarkResults") > ended ? std::optional(ended) : std::nullopt;
  }

 private:
  std::string pattern_;
  int samples_ = 5;
};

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
  DropCatch2Flags(words, "--benchmark-samples --benchmark-warmup-time");
  AddCatch2Flags(words, 1, 0);
  words.insert(words.end(), {"--out", file});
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

}  // namespace

constinit const SuiteKind kCatch2Kind = {
    .name = "catch2",
    .noun = "Catch2 program",
    .list_tests = ListCatch2Cases,
    .open = [](const Project& project, const WorkloadChoice& choice, const Command& today) {
      return OpenCommand(project, choice, today, std::make_unique<Catch2Source>(choice.name.test));
    }};

}  // namespace peakgate
