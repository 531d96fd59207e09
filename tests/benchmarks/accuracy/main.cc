#include <chrono>
#include <cstdio>
#include <map>
#include <random>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "core/system/file_lock.h"
#include "core/system/text.h"
#include "large_runs.h"
#include "machine/cpu/facts.h"
#include "neighbour.h"
#include "peakgate/machine.h"
#include "plan.h"
#include "rivals.h"
#include "scratch_consumer.h"
#include "tables.h"
#include "trial_file.h"

namespace peakgate::accuracy {
namespace {

constexpr const char* kUsage = R"(Usage: accuracy_benchmark --prefix DIR --work-dir DIR [OPTION...]
       accuracy_benchmark --summarize FILE

Counts how often peakgate and two rival gates are right, and prints Markdown tables.

  --prefix DIR        where peakgate, and nothing else, is installed
  --work-dir DIR      holds the scratch project and the trials; reused between runs
  --minutes M         start no trial after M minutes, set-up included (default 120)
  --scale X           multiply the number of trials (default 1)
  --only FILTER       cases, as a GoogleTest filter: same, unchanged, plus5, plus10, stalls, double,
                      cache, thread, tight_unchanged, tight_plus2, fine_unchanged, fine_plus1,
                      stored_unchanged, stored_double, overhead;
                      through Google Benchmark: benchmark_unchanged, benchmark_plus10, benchmark_stalls,
                      benchmark_parallel_unchanged, benchmark_parallel_plus10, benchmark_thread
  --workloads FILTER  a name starts with its class: allocating, compute, file, memory, system,
                      threaded, unaligned, uneven
  --half tuning       leave out the held-out workloads, as you must while you tune peakgate
  --rivals off        judge by peakgate alone
  --large STEPS       in place of the cases, time suites of 1,000 and 10,000 tests; a filter on the
                      steps unchanged, clean, compare_py, shared_cause and growth
  --runs N            clean runs of the 1,000 tests (default 20)
  --summarize FILE    print the tables of an earlier or unfinished run
)";

constexpr std::size_t kComparePyBatch = 40;

struct Options {
  fs::path prefix;
  fs::path work_dir;
  fs::path summarize;
  double minutes = 120;
  std::string large_steps;
  int runs = 20;
  Selection selection{.seed = std::random_device{}()};
};

double PositiveNumber(const std::string& option, const std::string& text, double most) {
  const double number = ParseNumber(text).value_or(0);
  if (number <= 0 || number > most) {
    throw Error("{} takes a number above 0 and up to {}, not \"{}\"", option, most, text);
  }
  return number;
}

Options ParseOptions(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string& option = words[i];
    if (i + 1 == words.size()) throw Error("{} is unknown or lacks a value\n\n{}", option, kUsage);
    const std::string& value = words[i + 1];
    if (option == "--prefix") {
      options.prefix = value;
    } else if (option == "--work-dir") {
      options.work_dir = value;
    } else if (option == "--summarize") {
      options.summarize = value;
    } else if (option == "--minutes") {
      options.minutes = PositiveNumber(option, value, 10000);
    } else if (option == "--scale") {
      options.selection.scale = PositiveNumber(option, value, 50);
    } else if (option == "--large") {
      options.large_steps = value;
    } else if (option == "--runs") {
      options.runs = static_cast<int>(PositiveNumber(option, value, 1000));
    } else if (option == "--only") {
      options.selection.cases = value;
    } else if (option == "--half" && value == "tuning") {
      options.selection.tuning_half = true;
    } else if (option == "--rivals" && value == "off") {
      options.selection.with_rivals = false;
    } else if (option == "--workloads") {
      options.selection.workloads = value;
    } else {
      throw Error("{} is unknown\n\n{}", option, kUsage);
    }
  }
  if (options.summarize.empty() && (options.prefix.empty() || options.work_dir.empty())) {
    throw Error("--prefix and --work-dir are needed\n\n{}", kUsage);
  }
  return options;
}

// Runs trials under their condition, and writes each one down.
class TrialRunner {
 public:
  TrialRunner(const ScratchConsumer& consumer, const std::vector<Trial>& plan, fs::path file)
      : consumer_(&consumer), rivals_(consumer, plan), file_(std::move(file)) {}

  void Run(const Trial& trial) {
    neighbour_.SetNoisy(trial.noisy);
    if (trial.case_name == kOverheadCase) {
      AppendTrial(file_, consumer_->MeasureOverhead(trial));
    } else if (trial.judge == kPeakgate) {
      RunPeakgate(trial);
    } else if (trial.judge == kTenPercent) {
      AppendTrial(file_, rivals_.JudgeByStoredNumber(trial, MeanPeakgateSeconds(trial)));
    } else {
      rivals_.MeasureForComparePy(trial, MeanPeakgateSeconds(trial));
      if (rivals_.waiting() >= kComparePyBatch) JudgeWaiting();
    }
  }

  void JudgeWaiting() {
    for (const Trial& trial : rivals_.JudgeByComparePy()) AppendTrial(file_, trial);
  }

 private:
  void RunPeakgate(Trial trial) {
    trial.judge = kPeakgate;
    const Trial judged = consumer_->Judge(trial);
    seconds_[{trial.case_name, trial.workload}].push_back(judged.seconds);
    AppendTrial(file_, judged);
  }

  double MeanPeakgateSeconds(const Trial& trial) {
    const std::vector<double>& seconds = seconds_[{trial.case_name, trial.workload}];
    if (seconds.empty()) RunPeakgate(trial);
    return Mean(seconds);
  }

  const ScratchConsumer* consumer_;
  Rivals rivals_;
  Neighbour neighbour_;
  fs::path file_;
  std::map<std::pair<std::string, std::string>, std::vector<double>> seconds_;
};

fs::path UnusedTrialFile(const fs::path& folder) {
  for (int number = 1;; ++number) {
    fs::path file = folder / fmt::format("trials-{}.jsonl", number);
    if (!fs::exists(file)) return file;
  }
}

void RunBenchmark(const Options& options) {
  const auto start = std::chrono::steady_clock::now();
  const auto minutes = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / 60;
  };
  if (HostMachine().usable_cores < 2) throw Error("a thread cannot be lost on one core; use two");
  fs::create_directories(options.work_dir);
  const std::optional<FileLock> lock = FileLock::Try(options.work_dir);
  if (!lock) throw Error("{}: another run is using it", options.work_dir.string());

  const ScratchConsumer consumer(options.prefix, options.work_dir);
  if (!options.large_steps.empty()) {
    return MeasureLargeSuites(consumer, options.work_dir,
                              {options.large_steps, options.selection.workloads, options.runs});
  }
  const std::vector<Trial> plan = PlanTrials(consumer.Workloads(), options.selection);
  if (plan.empty()) throw Error("--only, --workloads and --scale leave no trial; see --help");
  const std::string moves = consumer.DescribeMoves();
  const fs::path file = UnusedTrialFile(options.work_dir);
  WriteFileAtomically(file, "");
  fmt::print(stderr, "Writing {} trials to {}\n", plan.size(), file.string());
  TrialRunner runner(consumer, plan, file);
  std::size_t done = 0;
  while (done < plan.size() && minutes() < options.minutes) {
    runner.Run(plan[done++]);
    if (done % 100 == 0) fmt::print(stderr, "{} trials after {:.1f} min\n", done, minutes());
  }
  runner.JudgeWaiting();
  fmt::print("{} of {} planned trials in {:.1f} min on {} ({}).\n{}\n### Variants\n\n{}", done,
             plan.size(), minutes(), HostMachine().cpu_model,
             FormatCount(HostMachine().usable_cores, "core"), FormatTables(ReadTrials(file)),
             moves);
}

void RunCommandLine(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == kNeighbourOption) BeNoisyNeighbour();
  if (!words.empty() && (words.back() == "--help" || words.back() == "-h")) {
    fmt::print("{}", kUsage);
    return;
  }
  const Options options = ParseOptions(words);
  if (options.summarize.empty()) {
    RunBenchmark(options);
  } else {
    fmt::print("{}", FormatTables(ReadTrials(options.summarize)));
  }
}

}  // namespace
}  // namespace peakgate::accuracy

int main(int argc, char** argv) try {
  peakgate::accuracy::RunCommandLine({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "accuracy_benchmark: %s\n", error.what());
  return 2;
}
