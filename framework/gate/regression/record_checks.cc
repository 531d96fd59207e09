#include "gate/regression/record_checks.h"

#include <algorithm>

#include "core/statistics/stored_margin.h"
#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "diagnosis/full_environment.h"
#include "elf/libraries.h"
#include "machine/cpu/free_share.h"
#include "sides/dependencies.h"

namespace peakgate {
namespace {

bool LoadsAllOwnLibraries(const Suite& suite, const std::vector<fs::path>& loaded) {
  return std::all_of(suite.libraries.begin(), suite.libraries.end(), [&](const fs::path& own) {
    return std::any_of(loaded.begin(), loaded.end(), [&](const fs::path& file) {
      std::error_code absent;
      return fs::equivalent(own, file, absent);
    });
  });
}

}  // namespace

std::optional<RecordedBaseline> NearestRecord(const Assertion& assertion,
                                              const BaselineEvidence& against) try {
  if (against.baseline.record || against.baseline.base.empty()) return against.baseline.record;
  return FindRecorded(assertion.project,
                      against.old_name ? against.old_name->key : assertion.name.key)
      .value_or(Baseline())
      .record;
} catch (const Error&) {
  return std::nullopt;  // a base revision is judged without the records
}

std::vector<Difference> ChangesSinceRecord(const Assertion& assertion,
                                           const RecordedBaseline& record) {
  if (IsImported(record.figures)) return {};
  const Project& project = assertion.project;
  const ProgramState program = assertion.Inspect();
  const std::vector<fs::path> loaded = AllOf(program.libraries);
  Environment today =
      FullEnvironment(project.suite, loaded, program.variables, BlasQuestion::kAnyLibrary);
  // A record describes what all the tests of the suite load, and this process may have run one.
  if (today.blas == "none") today.blas.clear();
  if (!LoadsAllOwnLibraries(project.suite, loaded))
    today.instruction_set = today.gpu_architectures = today.optimization = "";
  today.gpu_driver = assertion.gpu ? DescribeDriver(*assertion.gpu) : "";
  if (!record.environment.dependencies.empty())
    today.dependencies = DependenciesOf(project, assertion.subject->Today().files->Inputs());
  if (!record.environment.packages.empty())
    today.packages =
        VersionsInUse(project.suite, *assertion.subject->Today().files, program.libraries);
  return Differences(record.environment, today);
}

std::optional<double> DriftLimitOf(const Assertion& assertion, const BaselineEvidence& against,
                                   const RecordedBaseline& record) {
  const StoredFigures& stored = record.figures;
  // A count does not show a machine's speed, and another job's settings give another time.
  if (record.fingerprint.id != assertion.project.fingerprint.id || IsImported(stored) ||
      !HasAmount(stored) || MetricInKey(assertion.name.key) != nullptr ||
      !against.settings.of_job.empty()) {
    return std::nullopt;
  }
  return stored.amount * DriftLimit({stored.spread, stored.processes});
}

bool CrowdingExplains(double amount, double far, int cores, double free_share) {
  // Threads wait for each other's turn on a CPU, so their loss has no bound.
  constexpr double kEnoughForThreads = 0.8;
  if (cores > 1) return free_share < kEnoughForThreads;
  // Most short calls escape the scheduler, and the quiet ones are what counts.
  constexpr double kUninterruptedSeconds = 0.001;
  return amount > kUninterruptedSeconds && amount * free_share <= far;
}

std::optional<Drift> MeasureDrift(const Assertion& assertion, const BaselineEvidence& against,
                                  const OldRun& run, const Side& old_side) {
  const std::optional<RecordedBaseline>& record = against.baseline.record;
  const std::optional<double> far =
      record ? DriftLimitOf(assertion, against, *record) : std::nullopt;
  const Comparison& comparison = *run.comparison;
  if (!far || !assertion.IsSameWork(record->figures.work, comparison.old_side.work))
    return std::nullopt;
  // A base revision that stands in for the recorded commit is other code than was measured.
  if (against.baseline.IsOtherCode() && run.side.method != Method::kSnapshot &&
      !against.needs_trust)
    return std::nullopt;

  const StoredFigures& stored = record->figures;
  const double noise = stored.amount * StoredLimit({stored.spread, stored.processes}, 0);
  Drift drift{.amount = comparison.old_quiet_amount, .recorded = stored.amount};
  // The record was taken with no other worker in the way, and a burst of noise passes.
  const Budget budget = assertion.StartBudget();
  const int cores = std::max(stored.cores, comparison.old_side.use.cores);
  std::vector<double> free_shares;
  for (int retry = 0; retry < 3 && drift.amount > *far && budget.Allows(comparison.pair_time);
       ++retry) {
    free_shares.push_back(MeasureFreeShare(cores));
    const Observation alone = assertion.subject->MeasureAlone(old_side, budget).best;
    if (!alone.Ran()) return std::nullopt;
    drift.amount = std::min(drift.amount, alone.amount);
  }
  drift.is_far = drift.amount > *far;
  drift.is_beyond_noise = drift.amount > noise;
  if (!drift.is_far) return drift;
  drift.changes = ChangesSinceRecord(assertion, *record);
  if (run.comparison->old_side.work.on_stream) return drift;  // no CPU has a part in that time
  free_shares.push_back(MeasureFreeShare(cores));
  if (const double share = Median(free_shares); CrowdingExplains(drift.amount, *far, cores, share))
    drift.crowded_share = share;
  return drift;
}

std::optional<StoredComparison> CompareWithNumbers(const Assertion& assertion,
                                                   const Baseline& baseline) {
  if (!IsRecordedHere(assertion.project, baseline) || baseline.record->figures.kernels > 0)
    return std::nullopt;
  Subject& subject = *assertion.subject;
  const StoredFigures& stored = baseline.record->figures;
  StoredComparison comparison{{.amount = stored.amount, .work = stored.work, .error = stored.error},
                              *assertion.evidence.today};
  Observation& today = comparison.new_side;
  if (stored.error || !today.Ran() || today.does_nothing) return comparison;

  const Budget budget = assertion.StartBudget();
  today.work = subject.Work(budget);
  DeclaredWork& old_work = comparison.old_side.work;
  // A harness's file does not tell the command that wrote it.
  if (IsImported(stored)) old_work.command = today.work.command;
  comparison.same_work = assertion.IsSameWork(old_work, today.work);
  if (!comparison.same_work) return comparison;
  const double tolerance = assertion.evidence.tolerance;
  comparison.limit = subject.metric().exact
                         ? StoredCountLimit(stored.spread, tolerance)
                         : StoredLimit({stored.spread, stored.processes}, tolerance);
  today = subject.MeasureLike(stored, stored.amount * comparison.limit, budget);
  comparison.ratio = subject.metric().Ratio(stored.amount, today.amount);
  comparison.is_brief = budget.Elapsed() < Seconds(1);
  return comparison;
}

}  // namespace peakgate
