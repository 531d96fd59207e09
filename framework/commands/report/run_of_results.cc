#include "commands/report/run_of_results.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/system/error.h"
#include "sides/old_side.h"
#include "store/records/accepted_changes.h"
#include "store/trend/recorded_runs.h"

namespace peakgate::reports {
namespace {

std::optional<NotedRatio> NotedRatioOf(const Result& result) {
  if (!result.baseline || result.key.empty() || result.is_stale) return std::nullopt;
  if (result.baseline->method == NameOf(Method::kUnchanged)) return NotedRatio();
  const Figures& figures = result.figures;
  const bool has_whole = figures.whole_ratio.value.has_value();
  const auto& [value, low, high] = has_whole ? figures.whole_ratio : figures.ratio;
  const double ratio = std::log(value.value_or(0) / (has_whole ? 1 : figures.bias.value_or(1)));
  double margin = std::log(figures.ratio_limit.value_or(0));
  if (low && high) margin = std::log(*high / *low) / 2;
  if (!std::isfinite(ratio) || !std::isfinite(margin) || margin < 0) return std::nullopt;
  // A test can fail for other reasons than its ratio.
  const bool is_slower =
      result.verdict == Verdict::kFail && figures.ratio.low > figures.RatioLimit();
  const double of_code =
      has_whole && is_slower ? std::log(*figures.ratio.value / figures.bias.value_or(1)) : 0;
  return NotedRatio{static_cast<float>(ratio), static_cast<float>(margin),
                    is_slower || result.verdict == Verdict::kImproved, static_cast<float>(of_code)};
}

std::map<std::string, Baseline> BaselinesUnlessDamaged(const Suite& suite) try {
  return AcceptedBaselines(OpenProject(suite));
} catch (const Error&) {
  return {};  // the gate reports it
}

NotedWorkload NotedWorkloadOf(const Result& result,
                              const std::map<std::string, Baseline>& baselines) {
  NotedWorkload workload{.baseline = result.baseline->commit};
  if (const auto found = baselines.find(result.key); found != baselines.end()) {
    const Baseline& baseline = found->second;
    const RecordedBaseline& record = baseline.record.value();
    if (workload.baseline == record.commit || workload.baseline == baseline.commit) {
      workload = RecordedWorkloadOf(record.commit, record.reason, record.figures);
      // With what it left unaccepted, its ratio is to the last record.
      if (const auto& base = record.figures.since_base; base && !record.figures.unaccepted) {
        workload.base = base->commit;
        workload.recorded_ratio = base->ratio;
        workload.earlier_changes = ChangesBeforeBranch(record.figures);
        std::erase_if(workload.earlier_changes, [&](const AcceptedChange& change) {
          return baseline.is_from_other_line && baseline.changes_elsewhere.contains(change.commit);
        });
      }
      // A snapshot is of the recorded commit itself.
      if (baseline.sources_differ && result.baseline->commit == baseline.stand_in &&
          result.baseline->method == NameOf(Method::kRebuild))
        workload.stand_in = baseline.stand_in;
      if (!workload.stand_in.empty() && result.figures.ratio_to_before)
        workload.measured = {result.baseline->before, *result.figures.ratio_to_before};
    }
  }
  workload.suite = result.suite;
  workload.key = result.key;
  workload.metric = result.metric;
  workload.tolerance = result.figures.tolerance.value_or(0);
  return workload;
}

}  // namespace

NotedRun RunOfResults(const std::vector<Suite>& suites, const std::vector<Result>& results,
                      NotedWorkloads& workloads) {
  NotedRun run;
  std::vector<std::pair<const NotedWorkload*, NotedRatio>> entries;
  for (const Suite& suite : suites) {
    const std::map<std::string, Baseline> baselines = BaselinesUnlessDamaged(suite);
    for (const Result& result : results) {
      if (result.suite != suite.name) continue;
      const std::optional<NotedRatio> ratio = NotedRatioOf(result);
      if (!ratio) continue;
      entries.emplace_back(&workloads.emplace_back(NotedWorkloadOf(result, baselines)), *ratio);
      run.time = std::max(run.time, result.origin.time);
      run.hardware = std::max(run.hardware, result.fingerprint);
    }
  }
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first->suite, a.first->baseline, a.first->stand_in) <
           std::tie(b.first->suite, b.first->baseline, b.first->stand_in);
  });
  for (const auto& [workload, ratio] : entries) {
    run.workloads.push_back(workload);
    run.ratios.push_back(ratio);
  }
  return run;
}

}  // namespace peakgate::reports
