#include "tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "class_tables.h"
#include "core/statistics/summary.h"
#include "core/system/text.h"

namespace peakgate::accuracy {
namespace {

struct Figure {
  double value;
  std::string text;
};
using Statistic = std::function<Figure(const Trials&)>;

Statistic ShareOf(const std::string& verdicts) {
  return [verdicts](const Trials& trials) -> Figure {
    const double share = static_cast<double>(CountOf(trials, verdicts)) / trials.size();
    return {share, fmt::format("{} ({:.2f}%)", Tally(trials, verdicts), 100 * share)};
  };
}

Figure MedianVerdictTime(const Trials& trials) {
  std::vector<double> seconds;
  for (const Trial& trial : trials) seconds.push_back(trial.seconds);
  const double median = Median(seconds);
  return {median, fmt::format("{:.2f} s ({})", median, FormatCount(trials.size(), "trial"))};
}

Figure CaughtWithinASecond(const Trials& trials) {
  const std::size_t caught = CountOf(
      Where(trials, [](const Trial& trial) { return trial.verdict_seconds <= 1; }), kCaught);
  const double share = static_cast<double>(caught) / trials.size();
  return {share, fmt::format("{} of {} ({:.2f}%)", caught, trials.size(), 100 * share)};
}

Figure MedianAddedTime(const Trials& trials) {
  std::vector<double> added;
  for (const Trial& trial : trials) added.push_back(trial.call_seconds - trial.baseline_seconds);
  const double median = Median(added);
  return {median, fmt::format("{:+.2f} ns on {} ({})", median * 1e9,
                              MedianText(trials, &Trial::baseline_seconds, FormatSeconds),
                              FormatCount(trials.size(), "trial"))};
}

struct Target {
  std::string text;
  double least = -1;
  double most = 1;
};

Target AtMost(double share) { return {.text = "at most " + FormatShare(share), .most = share}; }
Target AtLeast(double share) {
  return {.text = fmt::format("at least {:.3g}%", 100 * share), .least = share};
}

std::string TargetRow(const std::string& label, const Trials& trials, const Statistic& statistic,
                      const std::optional<Target>& target = std::nullopt) {
  if (trials.empty()) return "";
  Cells cells = {label, target ? target->text : ""};
  for (const Trials& part : {Under(trials, false), Under(trials, true), trials}) {
    cells.push_back(part.empty() ? kNoTrial : statistic(part).text);
  }
  cells.emplace_back();
  if (target) {
    const double value = statistic(trials).value;
    cells.back() = value >= target->least && value <= target->most ? "yes" : "NO";
  }
  return TableRow(cells);
}

std::string TargetTable(const Trials& all) {
  std::string table = TableHead("Targets", {"", "Target", "Quiet", "Noisy", "All", "Met"});
  const auto share = [&](const char* label, const char* cases, const char* verdicts,
                         const std::optional<Target>& target = std::nullopt) {
    table += TargetRow(label, Of(all, cases), ShareOf(verdicts), target);
  };
  const auto time = [&](const char* label, const char* cases, const std::optional<Target>& target) {
    const Trials brief = Where(Of(all, cases), [](const Trial& trial) {
      return trial.baseline_seconds > 0 && trial.baseline_seconds < 1e-3;
    });
    table += TargetRow(label, brief, MedianVerdictTime, target);
  };
  share("False alarms on unchanged code", kNoSlower, kAlarm, AtMost(0));
  share("Inconclusive on unchanged code", kNoSlower, "inconclusive", AtMost(0.02));
  share("Unchanged code called improved", kNoSlower, "improved");
  share("+5% caught", "plus5", kCaught, AtLeast(0.98));
  share("+10% caught", "plus10", kCaught, AtLeast(0.995));
  share("+10% as stalls caught", "stalls", kCaught, AtLeast(0.95));
  for (const Variant& variant : Variants()) {
    const Trials of_shape =
        Where(Of(all, "stalls"), [&](const Trial& trial) { return trial.variant == variant.name; });
    table += TargetRow("Of those, " + variant.name, of_shape, ShareOf(kCaught));
  }
  share("2× caught", "double", kCaught);
  share("Outgrown cache caught", "cache", kCaught);
  share("Lost thread caught", "thread", kCaught);
  time("Median time to a verdict, calls under 1 ms", "same:unchanged:plus5:plus10:double:cache",
       Target{.text = "at most 0.5 s", .most = 0.5});
  time("The same for +5% and +10%, with the cause", "plus5:plus10",
       Target{.text = "at most 2 s", .most = 2});
  share("Tolerance 1%: +2% caught", "tight_plus2", kCaught, AtLeast(0.99));
  share("Tolerance 1%: false alarms", "tight_unchanged", kAlarm, AtMost(0));
  share("Tolerance 1%: inconclusive on unchanged code", "tight_unchanged", "inconclusive");
  table += TargetRow("Tolerance 0.5%: +1% caught within 1 s", Of(all, "fine_plus1"),
                     CaughtWithinASecond, AtLeast(0.9));
  share("Tolerance 0.5%: +1% caught", "fine_plus1", kCaught);
  share("Tolerance 0.5%: false alarms", "fine_unchanged", kAlarm, AtMost(0.001));
  share("Tolerance 0.5%: inconclusive on unchanged code", "fine_unchanged", "inconclusive");
  share("Stored numbers: false alarms", "stored_unchanged", kAlarm, AtMost(0.01));
  share("Stored numbers: inconclusive on unchanged code", "stored_unchanged", "inconclusive");
  share("Stored numbers: 2× caught", "stored_double", kCaught, AtLeast(0.95));
  for (const char* body : {"dependent", "independent"}) {
    table += TargetRow(fmt::format("Harness time added, {} calls", body),
                       Of(all, kOverheadCase, kPeakgate, body), MedianAddedTime,
                       Target{.text = "under 1 ns", .most = 1e-9});
  }
  share("Tests that broke or compared nothing", "*-overhead", "error");
  return table;
}

std::string GoogleBenchmarkTable(const Trials& all) {
  std::string rows;
  const auto share = [&](const char* label, const char* cases, const char* verdicts,
                         const std::optional<Target>& target = std::nullopt) {
    rows += TargetRow(label, Of(all, cases), ShareOf(verdicts), target);
  };
  share("One thread: false alarms", "benchmark_unchanged", kAlarm, AtMost(0.001));
  share("One thread: inconclusive on unchanged code", "benchmark_unchanged", "inconclusive");
  share("One thread: +10% caught", "benchmark_plus10", kCaught, AtLeast(0.95));
  share("One thread: +10% as stalls caught", "benchmark_stalls", kCaught, AtLeast(0.95));
  rows += TargetRow("One thread: median time to a verdict",
                    Of(all, "benchmark_unchanged:benchmark_plus10"), MedianVerdictTime);
  share("Two threads: false alarms", "benchmark_parallel_unchanged", kAlarm);
  share("Two threads: inconclusive on unchanged code", "benchmark_parallel_unchanged",
        "inconclusive");
  share("Two threads: +10% caught", "benchmark_parallel_plus10", kCaught);
  share("Two threads: lost thread caught", "benchmark_thread", kCaught);
  share("Two threads: lost thread passed", "benchmark_thread", "pass:improved");
  if (rows.empty()) return "";
  std::string table =
      TableHead("Google Benchmark", {"", "Target", "Quiet", "Noisy", "All", "Met"}) + rows +
      TableHead("Google Benchmark, by workload",
                {"Workload", "False alarms", "Inconclusive", "Median time", "Mean time",
                 "+10% caught", "Median change at +10%"});
  for (const std::string& workload : WorkloadsOf(Of(all, "benchmark_*"))) {
    const Trials unchanged = Of(all, "benchmark*_unchanged", kPeakgate, workload);
    const Trials slower = Of(all, "benchmark*_plus10", kPeakgate, workload);
    table +=
        TableRow({workload, Tally(unchanged, kAlarm), Tally(unchanged, "inconclusive"),
                  MedianText(unchanged, &Trial::seconds, FormatSeconds), MeanTimeText(unchanged),
                  Tally(slower, kCaught), MedianText(slower, &Trial::ratio, FormatChange)});
  }
  return table;
}

// A rival is given the mean of the trials before it, which the final mean may exceed.
std::string TimeShareText(const Trials& rival, const Trials& own) {
  std::map<std::string, double> own_means;
  for (const std::string& workload : WorkloadsOf(own)) {
    const auto seconds = ValuesOf(Of(own, "*", kPeakgate, workload), &Trial::seconds);
    if (!seconds.empty()) own_means[workload] = Mean(seconds);
  }
  double rival_seconds = 0;
  double own_seconds = 0;
  for (const Trial& trial : rival) {
    rival_seconds += trial.seconds;
    own_seconds += own_means[trial.workload];
  }
  return own_seconds > 0 ? fmt::format("{:.2f}×", rival_seconds / own_seconds) : kNoTrial;
}

std::string RivalTable(const Trials& all) {
  std::string table =
      TableHead("Failures by gate", {"Case", "Gate", "Quiet", "Noisy", "All", "Mean time",
                                     "Time against peakgate's on the same workloads"});
  for (const Case& tried : Cases()) {
    if (tried.rival_trials == 0) continue;
    const char* verdicts = tried.unchanged() ? kAlarm : kCaught;
    for (const char* judge : {kPeakgate, kComparePy, kTenPercent}) {
      const Trials trials = Of(all, tried.name, judge);
      if (trials.empty()) continue;
      table += TableRow({tried.name, judge, Tally(Under(trials, false), verdicts),
                         Tally(Under(trials, true), verdicts), ShareOf(verdicts)(trials).text,
                         MeanTimeText(trials), TimeShareText(trials, Of(all, tried.name))});
    }
  }
  return table;
}

}  // namespace

std::string FormatTables(const std::vector<Trial>& trials) {
  const Trials own =
      Where(trials, [](const Trial& trial) { return !trial.case_name.starts_with("benchmark_"); });
  return TargetTable(trials) + GoogleBenchmarkTable(trials) +
         (own.empty() ? "" : RivalTable(own) + FormatClassTables(own));
}

}  // namespace peakgate::accuracy
