#include "class_tables.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/statistics/summary.h"
#include "core/system/text.h"

namespace peakgate::accuracy {
namespace {

using Groups = std::map<std::string, Trials>;

struct Bias {
  double mean = 0;
  double error = 0;
  std::size_t trials = 0;
};

// Of the same binary against itself.
Bias BiasOf(const Trials& trials) {
  std::vector<double> logs = ValuesOf(Of(trials, "same"), &Trial::ratio);
  if (logs.size() < 2) return {};
  for (double& value : logs) value = std::log(value);
  return {Mean(logs), StandardDeviation(logs) / std::sqrt(logs.size()), logs.size()};
}

std::string BiasText(const Bias& bias) {
  return bias.trials == 0 ? kNoTrial
                          : fmt::format("{:+.2f}% ± {:.2f}%", 100 * bias.mean, 100 * bias.error);
}

std::string WorstBiasText(const Trials& trials) {
  Bias worst;
  std::string name;
  for (const std::string& workload : WorkloadsOf(trials)) {
    const Bias bias = BiasOf(Of(trials, "*", kPeakgate, workload));
    if (std::abs(bias.mean) > std::abs(worst.mean))
      std::tie(worst, name) = std::pair(bias, workload);
  }
  return name.empty() ? kNoTrial : fmt::format("{} ({})", BiasText(worst), name);
}

std::string GroupTable(const std::string& title, const Trials& trials,
                       const std::function<std::string(const Trial&)>& group_of) {
  Groups groups;
  for (const Trial& trial : trials) groups[group_of(trial)].push_back(trial);
  std::string table =
      TableHead(title, {"", "Workloads", "A call", "False alarms", "Inconclusive", "+5% caught",
                        "Median at +5%", "Median time", "Bias", "Worst workload's bias"});
  for (const auto& [name, own] : groups) {
    const Trials no_slower = Of(own, kNoSlower);
    table += TableRow({name, std::to_string(WorkloadsOf(own).size()),
                       MedianText(own, &Trial::baseline_seconds, FormatSeconds),
                       Tally(no_slower, kAlarm), Tally(no_slower, "inconclusive"),
                       Tally(Of(own, "plus5"), kCaught),
                       MedianText(Of(own, "plus5"), &Trial::ratio, FormatChange),
                       MedianText(no_slower, &Trial::seconds, FormatSeconds), BiasText(BiasOf(own)),
                       WorstBiasText(own)});
  }
  return table;
}

}  // namespace

std::string FormatClassTables(const Trials& trials) {
  const Trials own = Of(trials, "same:unchanged:plus5");
  const auto half = [](const Trial& trial) -> std::string {
    return trial.held_out ? "held out" : "tuned on";
  };
  return GroupTable("Classes", own, [](const Trial& trial) { return ClassOf(trial.workload); }) +
         GroupTable("Halves", own, half) +
         GroupTable(
             "Classes, by half", own,
             [&](const Trial& trial) { return half(trial) + ": " + ClassOf(trial.workload); }) +
         GroupTable("Old sides and allocators", own,
                    [](const Trial& trial) {
                      return trial.old_side + (trial.jemalloc ? ", jemalloc" : "");
                    }) +
         GroupTable("Workloads", own, [](const Trial& trial) {
           return trial.workload + (trial.held_out ? " (held out)" : "");
         });
}

}  // namespace peakgate::accuracy
