#include "runner/suites/suite_run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>

#include "core/results/result_files.h"
#include "core/settings/spelling.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "reports/escapes.h"
#include "runner/gone/gone.h"
#include "runner/gone/gone_workloads.h"
#include "runner/launch/launch.h"
#include "runner/results/exit_status.h"
#include "runner/results/run_id.h"
#include "runner/suites/progress_bar.h"
#include "runner/suites/suite_plan.h"
#include "runner/suites/through_ctest.h"
#include "store/recording/capture.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// Takes what this process and its children print.
class OutputCapture {
 public:
  OutputCapture() { Redirect(file_.get(), file_.get()); }
  OutputCapture(const OutputCapture&) = delete;
  OutputCapture& operator=(const OutputCapture&) = delete;
  ~OutputCapture() { Redirect(output_.get(), errors_.get()); }

  std::string Text() const {
    std::fflush(stdout);
    return ReadMemoryFile(file_);
  }

 private:
  static void Redirect(int output, int errors) {
    std::fflush(stdout);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(errors, STDERR_FILENO);
  }

  Descriptor file_ = MakeMemoryFile();
  Descriptor output_{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  Descriptor errors_{::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
};

// As ctest would start its tests.
void EnterSuite(const Suite& suite) {
  const Command command = ListingCommand(suite);
  if (!command.directory.empty() && !fs::is_directory(command.directory)) {
    throw Error("{}: the WORKING_DIRECTORY of {} is not a folder", command.directory.string(),
                suite.name);
  }
  SetSurroundings(command.variables, command.directory);
}

bool HasLabel(const Suite& suite, const std::string& label) {
  return label.empty() || label == "perf" ||
         std::count(suite.labels.begin(), suite.labels.end(), label) > 0;
}

// The tests are dealt out in turn, so that each shard gets its part of the slow ones.
SuitePlan PlanChosen(const Suite& suite, const TestChoice& choice, std::size_t& matched) {
  const SurroundingsKeeper keeper;
  EnterSuite(suite);
  SuitePlan plan = PlanSuite(suite);
  const auto is_chosen = [&](const std::string& test) {
    return (choice.only_test.empty() || test == choice.only_test) &&
           ChoosesTest(choice.filter, suite.name, test) && !IsDisabled(test) &&
           matched++ % choice.shard.count + 1 == choice.shard.number;
  };
  std::erase_if(plan.tests, [&](const auto& entry) { return !is_chosen(entry.first); });
  plan.may_have_gone_tests = plan.may_have_gone_tests && is_chosen(kGoneTest);
  return plan;
}

std::size_t CountOf(const SuitePlan& plan) {
  return plan.tests.size() + (plan.may_have_gone_tests ? 1 : 0);
}

// Whether they show why the test failed, so that its output would add nothing.
bool TellItAll(const std::vector<Result>& results) {
  const auto has_failed = [](const Result& result) { return result.verdict == Verdict::kFail; };
  const auto is_of_test = [](const Result& result) { return result.assertion == kWholeTest; };
  return std::any_of(results.begin(), results.end(), has_failed) &&
         std::none_of(results.begin(), results.end(), is_of_test);
}

class Runner {
 public:
  Runner(std::size_t total, Verbosity verbosity, SuiteRun& run)
      : bar_(total),
        verbose_(verbosity == Verbosity::kAll),
        quiet_(verbosity == Verbosity::kQuiet),
        run_(&run) {}

  void RunHere(const Suite& suite, const SuitePlan& plan) {
    const SurroundingsKeeper keeper;
    EnterSuite(suite);
    const std::optional<FileLock> lock = LockMachine();
    ::setenv(kLockHeldVariable, "1", 1);
    if (plan.needs_rebuild) {
      RebuildBaselines(suite, [&](const std::string& line) { bar_.Print(line + "\n"); });
    }
    LaunchOptions options{.runs_many = true};
    const double timeout = ParseNumber(PropertyOf(suite, "TIMEOUT").value_or("")).value_or(0);
    if (timeout > 0) options.timeout = Seconds(timeout);
    Launcher launcher(suite, options);
    for (const auto& entry : plan.tests) {
      RunOne(suite, entry.first, [&] { return launcher.Run(entry.first, entry.second); });
    }
    if (plan.may_have_gone_tests) RunOne(suite, kGoneTest, [&] { return JudgeGoneTests(suite); });
  }

  void RunThroughCtest(const Suite& suite, const SuitePlan& plan, const std::string& why) {
    bar_.Print(fmt::format("{} {}, so ctest runs it.\n", suite.name, Printable(why)));
    std::string names;
    for (const auto& [test, keys] : plan.tests) names += fmt::format("{}.{}\n", suite.name, test);
    if (plan.may_have_gone_tests) names += fmt::format("{}.{}\n", kGoneTest, suite.name);
    const TemporaryFolder folder;
    WriteFileQuickly(folder.path() / "tests", names);
    const SurroundingsKeeper keeper;
    ::setenv(kChosenTestsVariable, (folder.path() / "tests").c_str(), 1);
    // ctest does not launch a test whose fixture has failed.
    for (const auto& [test, keys] : plan.tests) {
      if (!is_recording_) ClearResults(suite.build_dir, suite.name, test);
    }
    const ExitStatus status = RunChosenThroughCtest(suite);
    if (status.signal != 0) throw Error("ctest {}", Describe(status));
    const bool failed = !status.ok();
    for (const auto& [test, keys] : plan.tests) KeepResults(suite, test);
    if (plan.may_have_gone_tests) KeepResults(suite, kGoneTest);
    run_->failed |= failed;
    bar_.Advance(CountOf(plan), failed);
  }

 private:
  std::vector<Result> KeepResults(const Suite& suite, const std::string& test) {
    if (is_recording_) return {};
    std::vector<Result> results = ReadResultsOf(suite.build_dir, suite.name, test);
    run_->results.insert(run_->results.end(), results.begin(), results.end());
    return results;
  }

  void RunOne(const Suite& suite, const std::string& test, const std::function<int()>& launch) {
    int status = kExitFailure;
    std::string output;
    {
      const OutputCapture capture;
      try {
        status = launch();
      } catch (const std::exception& error) {
        fmt::print("peakgate: {}\n", error.what());
      }
      output = capture.Text();
    }
    const std::vector<Result> results = KeepResults(suite, test);
    const bool failed = status != kExitFine && status != kExitSkipped;
    // A recording has no report that would list it.
    if ((failed && !quiet_) || verbose_ || (is_recording_ && status == kExitSkipped)) {
      const char* word = status == kExitFine ? "passed" : "skipped";
      bar_.Print(
          fmt::format("{}: {}\n", failed ? "FAILED" : word, Printable(suite.name + "." + test)));
    }
    if (verbose_ || (failed && !quiet_ && !TellItAll(results)))
      bar_.Print(WithoutLogCommands(output));
    run_->failed |= failed;
    bar_.Advance(1, failed);
  }

  ProgressBar bar_;
  bool verbose_;
  bool quiet_;
  SuiteRun* run_;
  bool is_recording_ = CurrentRecordingRequest().has_value();
};

}  // namespace

Shard ParseShard(const std::string& text) {
  constexpr double kMostShards = 10000;
  const std::size_t slash = std::min(text.find('/'), text.size());
  const double number = ParseNumber(text.substr(0, slash)).value_or(0);
  const double count = ParseNumber(text.substr(std::min(slash + 1, text.size()))).value_or(0);
  if (number < 1 || number > count || count > kMostShards || number != std::floor(number) ||
      count != std::floor(count)) {
    throw Error("--shard is {}, but must be like 2/4: a number from 1, then a count of up to {}",
                QuoteForMessage(text), kMostShards);
  }
  return {static_cast<std::size_t>(number), static_cast<std::size_t>(count)};
}

SuiteRun RunSuites(const std::vector<Suite>& suites, const TestChoice& choice,
                   Verbosity verbosity) {
  const SurroundingsKeeper keeper;
  JoinRunOf(::getpid());
  SuiteRun run;
  std::vector<SuitePlan> plans;
  for (const Suite& suite : suites) {
    plans.push_back(HasLabel(suite, choice.label) ? PlanChosen(suite, choice, run.matched)
                                                  : SuitePlan());
    run.ran += CountOf(plans.back());
  }
  const std::map<std::string, std::string> for_ctest = SuitesThatNeedCtest(suites);
  Runner runner(run.ran, verbosity, run);
  for (std::size_t i = 0; i < suites.size(); ++i) {
    if (CountOf(plans[i]) == 0) continue;
    if (for_ctest.contains(suites[i].name)) {
      runner.RunThroughCtest(suites[i], plans[i], for_ctest.at(suites[i].name));
    } else {
      runner.RunHere(suites[i], plans[i]);
    }
  }
  return run;
}

}  // namespace peakgate
