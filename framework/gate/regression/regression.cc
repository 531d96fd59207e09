#include "gate/regression/regression.h"

#include <fmt/format.h>
#include "core/system/text.h"
#include "gate/causes/attempt.h"
#include "gate/loosened.h"
#include "gate/regression/baseline_lines.h"
#include "gate/regression/calibration.h"
#include "gate/regression/steps.h"
#include "gate/regression/unchanged.h"
#include "sides/todays_program.h"

namespace peakgate {
namespace {

// Which roofline plot of the report it belongs on.
void NoteCores(Result& result, const Observation& today) {
  if (today.Ran() && !today.on_device) result.figures["cores"] = today.use.cores;
}

// The next test may change the others.
std::set<fs::path> UnchangingInputs(const FileUse& use) {
  std::set<fs::path> inputs = use.Inputs();
  std::erase_if(inputs, [&](const fs::path& path) { return use.updated.contains(path); });
  return inputs;
}

void AddAcceptHint(const Regression& regression) {
  Result& result = regression.assertion.result;
  const std::string command = AcceptCommand(regression.assertion);
  const bool compared = result.figures.contains("ratio");
  if (result.verdict == Verdict::kImproved) {
    result.Add("hint", fmt::format("Make the faster version the baseline: {}", command));
  } else if (compared &&
             (result.verdict == Verdict::kFail ||
              (result.verdict == Verdict::kInconclusive &&
               HasLostCores(regression.today.use.cores, regression.terms.recorded_cores)))) {
    result.Add("fix", fmt::format("Undo the slowdown, or accept it: {}", command));
  } else if (result.verdict == Verdict::kNoBaseline && !result.metric.empty()) {
    result.Add("fix", RecordNewCommand(regression.assertion));  // its declared work changed
  }
}

// The record tells where the old program cannot be run.
std::optional<double> DeclaredToleranceBefore(const Regression& regression,
                                              std::optional<double> today) {
  const std::optional<RecordedBaseline>& record = regression.baseline.record;
  if (regression.old_seen) return regression.old_seen->tolerance;
  return record && record->figures.changes > 0 ? record->figures.limit : today;
}

}  // namespace

bool JudgeAgainstSide(Assertion& assertion, const Baseline& baseline, const OldSide& old_side,
                      std::optional<double> declared, bool explains) {
  Result& result = assertion.result;
  Subject& subject = *assertion.subject;
  const double tolerance = assertion.Tolerance(declared);
  result.figures["tolerance"] = tolerance;
  result.baseline = ResultBaselineOf(baseline);
  if (baseline.accepted_ratio) result.figures["accepted_ratio"] = *baseline.accepted_ratio;
  // A rebuild is not measuring, so the budget starts after it.
  const Budget budget = assertion.StartBudget();
  Regression regression{assertion,
                        baseline,
                        old_side,
                        subject.Observe(budget),
                        {.metric = &subject.metric(),
                         .tolerance = tolerance,
                         .old_name = DescribeCommit(baseline),
                         .brief_old_name = ShortCommit(baseline.commit),
                         .method = old_side.has_todays_test
                                       ? "today's test, built against its code"
                                       : fmt::format("replay of its {}", NameOf(old_side.method))},
                        budget,
                        explains};
  if (OnRecordedHardware(regression)) {
    regression.terms.recorded_cores = baseline.record->figures.cores;
  }
  NoteCores(result, regression.today);
  // It could not be counted, so neither can the baseline.
  if (subject.metric().exact && EndIfNotRun(result, regression.today)) return false;
  if (!old_side.why_not_comparable.empty()) {
    EndWithNoBaseline(
        assertion, fmt::format("at {}, {}", regression.terms.old_name, old_side.why_not_comparable),
        regression.today);
  } else if (!old_side.program) {
    if (assertion.project.settings.replay) result.why_not_replayed = old_side.why_stored;
    if (explains) JudgeByStoredNumbers(regression, old_side.why_stored);
  } else if (const std::string why = subject.WhyNoProcesses(); !why.empty()) {
    if (explains) JudgeByStoredNumbers(regression, why);
  } else {
    JudgeByReplay(regression);
  }
  if (!explains) return false;
  AddAcceptHint(regression);
  AddBaselineNotes(assertion, baseline, old_side);
  NoteLoosenedTolerance(assertion, baseline.commit, declared,
                        DeclaredToleranceBefore(regression, declared));
  assertion.files = *subject.Today().files;
  result.inputs = HashesOfInputs(assertion.project.suite, UnchangingInputs(assertion.files));
  return (regression.lacks_test || old_side.lacks_suite) && result.verdict == Verdict::kNoBaseline;
}

void JudgeAgainst(Assertion& assertion, const Baseline& baseline, std::optional<double> declared,
                  bool explains) {
  const Project& project = assertion.project;
  OldSide old_side = ChooseOldSide(project, baseline, assertion.progress);
  const auto judge = [&] {
    if (JudgeAgainstSide(assertion, baseline, old_side, declared, explains))
      JudgeByGraft(assertion, baseline, declared);
  };
  while (true) {
    try {
      return judge();
    } catch (const NotAllOld& fault) {
      if (old_side.method != Method::kSnapshot) {
        throw Error("The baseline {} could not be run: {}.", ShortCommit(baseline.commit),
                    fault.what());
      }
      old_side = ChooseOldSide(project, baseline, assertion.progress, fault.what());
    }
  }
}

void JudgeRegression(Assertion& assertion, std::optional<double> tolerance) {
  if (assertion.recording && assertion.recording->calibrates)
    return Calibrate(assertion, tolerance);
  if (assertion.recording) return RecordRegression(assertion, tolerance);
  const Project& project = assertion.project;
  Result& result = assertion.result;
  const Lookup lookup = FindBaseline(project, result.key);
  if (lookup.baseline) {
    if (const auto record = RecordIfUnchanged(assertion, *lookup.baseline)) {
      return PassAsUnchanged(assertion, *lookup.baseline, *record, tolerance);
    }
    return JudgeAgainst(assertion, *lookup.baseline, tolerance, /*explains=*/true);
  }
  // It still runs, so that a broken workload fails.
  EndWithNoBaseline(assertion, lookup.why_none,
                    assertion.subject->Observe(assertion.StartBudget()));
  MarkAsNew(assertion);
  if (!result.is_new) return;
  std::optional<Baseline> nearest;
  Attempt(result, "No commit was found to build today's test against",
          [&] { nearest = BaselineOfNewWorkload(project); });
  if (nearest) JudgeByGraft(assertion, *nearest, tolerance);
}

bool WouldReplay(Assertion& assertion) {
  if (assertion.recording) {
    return assertion.recording->calibrates || assertion.ShouldRecord(assertion.StartBudget());
  }
  const Lookup lookup = FindBaseline(assertion.project, assertion.result.key);
  if (!lookup.baseline || RecordIfUnchanged(assertion, *lookup.baseline)) return false;
  const OldSide old_side = ChooseOldSide(assertion.project, *lookup.baseline, assertion.progress);
  return old_side.program && old_side.why_not_comparable.empty();
}

void EndWithNoBaseline(Assertion& assertion, const std::string& why, const Observation& today) {
  Result& result = assertion.result;
  if (EndIfNotRun(result, today)) return;
  if (today.does_nothing) {
    return End(result, Verdict::kSkipped, "does nothing: its loop takes no time", "does nothing");
  }
  const MetricDescriptor& metric = assertion.subject->metric();
  End(result, Verdict::kNoBaseline, "has no baseline: " + why, metric.format(today.amount));
  result.Add("measured", fmt::format("{} {}", result.brief, today.per));
  result.figures[metric.unit] = metric.Shown(today.amount);
  if (today.peak_bytes > 0) {
    result.figures["peak_bytes"] = today.peak_bytes;
    result.Add("memory", FormatBytes(today.peak_bytes) + " at its peak");
  }
  NoteCores(result, today);
}

bool OnRecordedHardware(const Regression& regression) {
  const std::optional<RecordedBaseline>& record = regression.baseline.record;
  return record && record->fingerprint.id == regression.assertion.project.fingerprint.id;
}

bool HasOwnRecord(const Regression& regression) {
  return OnRecordedHardware(regression) && !IsImported(regression.baseline.record->figures);
}

}  // namespace peakgate
