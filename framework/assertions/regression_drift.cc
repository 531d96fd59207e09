#include <algorithm>

#include "assertions/regression.h"
#include "statistics/stored_margin.h"
#include "system/text.h"

namespace peakgate {

void CheckDrift(const Regression& regression, const Comparison& comparison,
                const ComparisonRequest& request) {
  if (!OnRecordedHardware(regression)) return;
  // A stand-in's rebuild is other code than the record measured.
  if (regression.baseline.sources_differ && regression.old_side.method != Method::kSnapshot) return;
  const StoredFigures& stored = regression.baseline.record->figures;
  if (stored.work != comparison.old_side.work) return;
  const double limit = stored.seconds * DriftLimit({stored.spread, stored.processes});
  double seconds = comparison.old_quiet_time.count();
  // The record was taken with no other worker in the way, and a burst of noise passes.
  for (int look = 0; look < 3 && seconds > limit && regression.budget.Allows(comparison.pair_time);
       ++look) {
    LoadedLibraries unused;
    seconds = std::min(seconds, MeasureForRecord(request.start_old, request.assignment,
                                                 regression.budget, RealClock(), unused)
                                    .seconds);
  }
  Result& result = regression.assertion.result;
  result.figures["drift_ratio"] = seconds / stored.seconds;
  if (seconds <= limit) return;

  result.drift = true;
  result.Add("drift", fmt::format("The machine changed: the baseline itself takes {} a call, and "
                                  "took {} when it was recorded.",
                                  FormatSeconds(seconds), FormatSeconds(stored.seconds)));
  std::vector<Difference> changes = EnvironmentChanges(regression);
  std::erase_if(changes, [](const Difference& difference) {
    return difference.kind == Difference::Kind::kVariable ||
           difference.kind == Difference::Kind::kFlags;
  });
  if (!changes.empty()) result.Add("changed", ListOf(changes));
  const bool fails =
      !changes.empty() || regression.assertion.project.settings.fail_on.contains(FailOn::kDrift);
  if (!fails || result.verdict == Verdict::kFail) return;
  result.Add("code", fmt::format("{}: {}", NameOf(result.verdict), result.summary));
  const std::string amount = FormatChange(seconds / stored.seconds);
  regression.assertion.End(
      Verdict::kFail,
      fmt::format("fails on machine drift of {} since {}: {}", amount,
                  DescribeCommit(regression.baseline),
                  changes.empty() ? "PEAKGATE_FAIL_ON has drift" : "the environment changed too"),
      fmt::format("drift {}", amount));
}

}  // namespace peakgate
