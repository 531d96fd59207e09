#include <algorithm>
#include <cmath>
#include <random>

#include "assertions/regression.h"
#include "measurement/timing.h"
#include "replay/comparison.h"
#include "statistics/stored_margin.h"
#include "system/text.h"

namespace peakgate {
namespace {

bool OnRecordedHardware(const Regression& regression) {
  const std::optional<RecordedBaseline>& record = regression.baseline.record;
  return record && record->fingerprint.id == regression.assertion.project.fingerprint.id;
}

// Thread counts and kernel names that were chosen for other hardware could slow the old side, and
// so let a regression pass.
std::optional<Variables> RecordedTuning(const Regression& regression) {
  if (!OnRecordedHardware(regression)) return std::nullopt;
  return regression.baseline.record->environment.variables;
}

std::string DescribeChange(const Interval& ratio) {
  if (!std::isfinite(ratio.high)) return FormatChange(ratio.estimate);
  return fmt::format("{} (99% interval {} to {})", FormatChange(ratio.estimate),
                     FormatChange(ratio.low), FormatChange(ratio.high));
}

void AddReplayDetails(const Regression& regression, const Comparison& comparison,
                      bool one_at_a_time) {
  Result& result = regression.assertion.result;
  const Interval& ratio = comparison.judgement.ratio;
  result.figures["ratio"] = ratio.estimate;
  result.figures["ratio_low"] = ratio.low;
  result.figures["ratio_high"] = ratio.high;
  result.figures["seconds"] = comparison.new_time.count();
  result.figures["baseline_seconds"] = comparison.old_time.count();
  result.figures["pairs"] = static_cast<double>(comparison.pairs.size());
  result.Add("measured", fmt::format("{} a call; the baseline takes {}",
                                     FormatSeconds(comparison.new_time.count()),
                                     FormatSeconds(comparison.old_time.count())));
  const char* pinning = comparison.pinned ? ", on one CPU" : "";
  result.Add("method",
             fmt::format("replay of its {}, {} of processes{}", NameOf(regression.old_side.method),
                         FormatCount(std::ssize(comparison.pairs), "pair"),
                         one_at_a_time ? ", one at a time to fit in memory" : pinning));
}

void ConcludeReplay(const Regression& regression, const Comparison& comparison) {
  Assertion& assertion = regression.assertion;
  const Change change = comparison.judgement.change;
  const std::string amount = DescribeChange(comparison.judgement.ratio);
  const std::string commit = DescribeCommit(regression.baseline);
  const std::string brief =
      fmt::format("{} against {}", FormatChange(comparison.judgement.ratio.estimate),
                  ShortCommit(regression.baseline.commit));
  const std::string allowed = FormatShare(regression.tolerance);
  if (change == Change::kUnknown) {
    assertion.EndInconclusive(
        fmt::format("{} against {}, with {} allowed", amount, commit, allowed), regression.budget);
    assertion.result.brief = brief;
  } else if (change == Change::kImproved) {
    assertion.End(Verdict::kImproved, fmt::format("is faster than {}: time {}", commit, amount),
                  brief);
  } else if (change == Change::kWithinTolerance) {
    assertion.End(Verdict::kPass,
                  fmt::format("is within {} of {}: time {}", allowed, commit, amount), brief);
  } else {
    assertion.End(Verdict::kFail,
                  fmt::format("is slower than {}: time {}; {} is allowed", commit, amount, allowed),
                  brief);
  }
}

// Runs the old side again with today's libraries and variables. What slowdown is left is the
// code's.
void LayBlame(const Regression& regression, const Comparison& comparison, Workers& workers,
              ComparisonRequest request) {
  Result& result = regression.assertion.result;
  if (comparison.judgement.change == Change::kStalls) {
    result.Add("cause", "Most calls are as fast as before, but a few now stall.");
  }
  const int old_cores = comparison.old_side.profile.use.cores;
  const int new_cores =
      std::max(comparison.new_side.profile.use.cores, regression.profile.use.cores);
  if (new_cores < old_cores) {
    result.Add("cause", fmt::format("It uses {}; the baseline uses {}.",
                                    FormatCount(new_cores, "core"), old_cores));
  }
  std::vector<Difference> build = EnvironmentChanges(regression);
  std::vector<Difference> replayed;
  const bool is_snapshot = regression.old_side.method == Method::kSnapshot;
  std::erase_if(build, [&](const Difference& difference) {
    const bool is_library = difference.kind == Difference::Kind::kLibrary;
    const bool is_variable = difference.kind == Difference::Kind::kVariable;
    if ((is_library && is_snapshot) || (is_variable && OnRecordedHardware(regression))) {
      replayed.push_back(difference);
    }
    // A rebuild uses today's compiler, so that cannot be what it shows.
    return is_library || is_variable ||
           (difference.kind == Difference::Kind::kCompiler && !is_snapshot);
  });

  if (!replayed.empty()) {
    request.start_old = workers.Old(*regression.old_side.program, Libraries::kTodays, std::nullopt);
    ChangeJudgement code;
    try {
      code = Compare(request, regression.budget, RealClock()).judgement;
    } catch (const Error&) {
      // The old code may not run with today's libraries. The verdict stands, without this answer.
    }
    if (code.change == Change::kWithinTolerance || code.change == Change::kImproved) {
      result.Add("cause", "The environment: with today's, the baseline is just as slow.\n" +
                              ListOf(replayed));
      return;
    }
    if (code.change != Change::kUnknown) {
      result.Add("code", fmt::format("{} with today's environment on both sides",
                                     DescribeChange(code.ratio)));
    }
    result.Add("changed", ListOf(replayed));
    if (code.change == Change::kUnknown) {
      return result.Add("cause", "The code or that change; they could not be told apart.");
    }
  }
  if (!build.empty()) result.Add("changed", ListOf(build));
  result.Add("cause", fmt::format("The code or its build. See: git diff {}",
                                  ShortCommit(regression.baseline.commit)));
}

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

}  // namespace

void JudgeByReplay(const Regression& regression, bool one_at_a_time) {
  Assertion& assertion = regression.assertion;
  Result& result = assertion.result;
  result.baseline->method = NameOf(regression.old_side.method);
  Workers workers(assertion, regression.profile);
  const ComparisonRequest request{
      .start_old = workers.Old(*regression.old_side.program, Libraries::kRecorded,
                               RecordedTuning(regression)),
      .start_new = workers.New(),
      .assignment = workers.assignment(),
      .tolerance = regression.tolerance,
      .one_at_a_time = one_at_a_time,
      .expected_pair_time = workers.ExpectedPairTime(),
      .seed = std::random_device{}()};
  const std::string commit = DescribeCommit(regression.baseline);
  Comparison comparison;
  try {
    comparison = Compare(request, regression.budget, RealClock());
  } catch (const WorkerFault& fault) {
    if (fault.kind() != WorkerFault::Kind::kLacksWorkload) {
      result.Add("baseline", fmt::format("{}, from its {}", commit, result.baseline->method));
      throw;
    }
    result.is_new = !regression.baseline.record;
    result.figures["seconds"] = regression.profile.time.count();
    return assertion.End(Verdict::kNoBaseline,
                         fmt::format("has no baseline: at {}, {}", commit, fault.what()),
                         FormatSeconds(regression.profile.time.count()));
  }
  if (comparison.pairs.empty()) {
    return assertion.EndInconclusive(fmt::format("no time for a pair against {}", commit),
                                     regression.budget);
  }
  if (comparison.old_side.profile.does_nothing) {
    return assertion.End(Verdict::kNoBaseline,
                         fmt::format("has no baseline: at {}, its work was optimised away", commit),
                         "the old body does nothing");
  }
  if (!comparison.comparable) {
    return EndForOtherWork(regression, comparison.old_side.work, comparison.old_time);
  }
  AddReplayDetails(regression, comparison, one_at_a_time);
  ConcludeReplay(regression, comparison);
  if (result.verdict == Verdict::kFail) LayBlame(regression, comparison, workers, request);
  CheckDrift(regression, comparison, request);
  AddAcceptHint(assertion, result.verdict);
}

}  // namespace peakgate
