#include "large_runs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "large_suite.h"
#include "machine/cpu/facts.h"
#include "neighbour.h"
#include "rivals.h"
#include "simulation.h"
#include "table_parts.h"

namespace peakgate::accuracy {
namespace {

constexpr int kTests = 1000;
// An odd count, so that each is run both quiet and beside the neighbour.
constexpr std::array kCleanVariants = {"unchanged_a", "unchanged_b", "unchanged_c", "unchanged_d",
                                       "unchanged_e", "unchanged_f", "baseline"};

void PrintRow(const std::string& label, const std::string& target, const std::string& measured) {
  fmt::print("{}", TableRow({label, target, measured}));
  std::fflush(stdout);
}

std::int64_t CountVerdicts(const TimedRun& run, Verdict verdict) {
  return std::count_if(run.results.begin(), run.results.end(),
                       [&](const Result& result) { return result.verdict == verdict; });
}

// "Large.IsNoSlower/00012_compute_sort" is of "compute_sort".
std::string WorkloadOf(const Result& result) {
  return result.test.substr(result.test.find('_') + 1);
}

std::string DescribeUnchanged(const TimedRun& run) {
  const auto skipped =
      std::count_if(run.results.begin(), run.results.end(), [](const Result& result) {
        return result.baseline && result.baseline->method == "unchanged";
      });
  return fmt::format("{:.1f} s; {} of {} unchanged", run.seconds, skipped, kTests);
}

// Returns the mean time of a quiet run.
double MeasureCleanRuns(const LargeSuite& suite, int runs) {
  constexpr int kSimulatedRuns = 1000;
  Neighbour neighbour;
  std::array<std::vector<double>, 2> seconds;
  std::map<std::string, PairPool> pools;  // by variant and workload
  std::map<std::string, std::vector<const PairPool*>> tests_by_variant;
  int failed = 0;
  std::int64_t inconclusive = 0;
  for (int i = 0; i < runs; ++i) {
    const std::string variant = kCleanVariants.at(i % kCleanVariants.size());
    neighbour.SetNoisy(i % 2 == 1);
    const TimedRun run = suite.RunTool(variant, {"run"}, /*skips_unchanged=*/false);
    if (run.results.size() != kTests) throw Error("the run broke:\n{}", run.output);
    fmt::print(stderr, "{}, {}: {:.1f} s, {}\n{}", variant, i % 2 == 1 ? "noisy" : "quiet",
               run.seconds, Describe(run.status), run.status.ok() ? "" : run.output);
    seconds.at(i % 2).push_back(run.seconds);
    failed += run.status.ok() ? 0 : 1;
    inconclusive += CountVerdicts(run, Verdict::kInconclusive);
    std::vector<const PairPool*>& tests = tests_by_variant[variant] = {};
    for (const Result& result : run.results) {
      PairPool& pool = pools[variant + WorkloadOf(result)];
      for (const double ratio : result.pair_ratios) pool.push_back(std::log(ratio));
      if (!pool.empty()) tests.push_back(&pool);
    }
  }
  neighbour.SetNoisy(false);
  for (const bool noisy : {false, true}) {
    const std::vector<double>& times = seconds.at(noisy ? 1 : 0);
    if (times.empty()) continue;
    PrintRow(
        fmt::format("All measured, `peakgate run`, {}", noisy ? "beside the neighbour" : "quiet"),
        "180 s",
        fmt::format("median {:.0f} s ({:.0f} to {:.0f} s, {})", Median(times), Quantile(times, 0),
                    Quantile(times, 1), FormatCount(std::ssize(times), "run")));
  }
  PrintRow("Clean runs that fail", "under 1%",
           fmt::format("{} of {}; {} of {} tests inconclusive", failed, runs, inconclusive,
                       runs * kTests));
  const int each = kSimulatedRuns / static_cast<int>(tests_by_variant.size());
  int simulated = 0;
  for (const auto& [variant, tests] : tests_by_variant)
    simulated += SimulateFailedRuns(tests, each);
  PrintRow("The same, simulated from their pairs", "under 1%",
           fmt::format("{} of {}", simulated, each * tests_by_variant.size()));
  return Mean(seconds[0]);
}

void MeasureWithComparePy(const ScratchConsumer& consumer,
                          const std::vector<std::string>& workloads, double seconds) {
  Rivals rivals(consumer, {});
  for (std::size_t i = 0; i < kTests; ++i) {
    rivals.MeasureForComparePy(
        {"unchanged", kComparePy, workloads[i % workloads.size()], kCleanVariants[0]},
        seconds / kTests);
  }
  const Trials trials = rivals.JudgeByComparePy();
  PrintRow("Tests that `compare.py` fails in one quiet, clean run", "",
           fmt::format("{}, in {:.0f} s", Tally(trials, kAlarm),
                       kTests * Mean(ValuesOf(trials, &Trial::seconds))));
}

// One workload is behind all 200 tests.
void MeasureSharedCause(const ScratchConsumer& consumer, const fs::path& work_dir) {
  constexpr int kFailingTests = 200;
  const LargeSuite suite(consumer, work_dir, kFailingTests, {"compute_logistic"});
  const TimedRun run = suite.RunTool("plus10_a", {"run"}, /*skips_unchanged=*/true);
  const auto shared =
      std::count_if(run.results.begin(), run.results.end(),
                    [](const Result& result) { return !result.same_cause_as.empty(); });
  PrintRow("One change that fails 200 tests", "one cause",
           fmt::format("{} fail in {:.0f} s; {} share an earlier one's cause",
                       CountVerdicts(run, Verdict::kFail), run.seconds, shared));
}

void MeasureGrowth(const ScratchConsumer& consumer, const fs::path& work_dir,
                   const std::vector<std::string>& workloads, const LargeSuite& small) {
  // Only the record's size matters, so one process for each workload is enough.
  const LargeSuite large(consumer, work_dir, 10 * kTests, workloads, {{"PEAKGATE_BUDGET", "1ms"}});
  // The same tests in both, in turn, since the machine's speed drifts.
  std::array<double, 2> seconds{};
  for (const char* tests :
       {"*/000*:*/001*:*/002*:*/003*:*/004*", "*/005*:*/006*:*/007*:*/008*:*/009*"}) {
    seconds[0] += small.RunTool(kCleanVariants[1], {"run", "--tests", tests}, false).seconds;
    seconds[1] += large.RunTool(kCleanVariants[1], {"run", "--tests", tests}, false).seconds;
  }
  PrintRow("The same 1,000 tests in a suite of 10,000, over one of 1,000", "1.1",
           fmt::format("{:.2f} ({:.0f} s and {:.0f} s)", seconds[1] / seconds[0], seconds[1],
                       seconds[0]));
  const TimedRun all = large.RunTool("baseline", {"run"}, /*skips_unchanged=*/true);
  PrintRow("The tool's memory, for 10,000 unchanged tests", "200 MB",
           fmt::format("{:.0f} MB, in {:.0f} s", all.peak_bytes / 1e6, all.seconds));
}

}  // namespace

void MeasureLargeSuites(const ScratchConsumer& consumer, const fs::path& work_dir,
                        const LargeOptions& options) {
  std::vector<std::string> workloads = consumer.Workloads();
  const std::string filter =
      options.workloads == "*" ? "compute_*:system_*-*_distance" : options.workloads;
  std::erase_if(workloads, [&](const std::string& name) { return !MatchesFilter(name, filter); });
  if (workloads.empty()) throw Error("--workloads leaves no workload; see --help");
  const auto wants = [&](const char* step) { return MatchesFilter(step, options.steps); };

  const LargeSuite suite(consumer, work_dir, kTests, workloads);
  fmt::print("{}", TableHead(fmt::format("1,000 tests of {} workloads, on {}", workloads.size(),
                                         HostMachine().cpu_model),
                             {"", "Target", "Measured"}));
  if (suite.recording())
    PrintRow("`peakgate record`", "", fmt::format("{:.0f} s", suite.recording()->seconds));
  if (wants("unchanged")) {
    PrintRow("Nothing changed, `peakgate run`", "10 s",
             DescribeUnchanged(suite.RunTool("baseline", {"run"}, /*skips_unchanged=*/true)));
    PrintRow("Nothing changed, ctest", "30 s", DescribeUnchanged(suite.RunCtest("baseline")));
  }
  if (wants("clean") || wants("compare_py")) {
    const double seconds = MeasureCleanRuns(suite, wants("clean") ? options.runs : 1);
    if (wants("compare_py")) MeasureWithComparePy(consumer, workloads, seconds);
  }
  if (wants("shared_cause")) MeasureSharedCause(consumer, work_dir);
  if (wants("growth")) MeasureGrowth(consumer, work_dir, workloads, suite);
}

}  // namespace peakgate::accuracy
