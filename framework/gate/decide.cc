#include "gate/decide.h"

#include <algorithm>
#include <array>

#include "gate/pairs.h"

namespace peakgate {
namespace {

using Role = BaselineEvidence::Role;

Verdict VerdictOfInterruption(Reason reason) {
  switch (reason) {
    case Reason::kNoGpu:
    case Reason::kNoUtilization:
    case Reason::kFewCores:
    case Reason::kTestSkipped:
    case Reason::kSkippedGlobally:
    case Reason::kNotLoadable:
    case Reason::kNotCalibrated:
    case Reason::kTestGone:
    case Reason::kWorkloadGone:
    case Reason::kUnsupported:
      return Verdict::kSkipped;
    default:
      return Verdict::kFail;
  }
}

std::optional<Judgement> DecideIfNotRun(const Observation& seen) {
  if (seen.error) return Judgement{Verdict::kFail, Reason::kReportedError};
  if (seen.is_uncountable) return Judgement{Verdict::kFail, Reason::kUncountable};
  if (seen.skip) return Judgement{Verdict::kSkipped, Reason::kReportedSkip};
  return std::nullopt;
}

Judgement DecideAlone(const Observation& today, Judgement otherwise) {
  if (const auto ended = DecideIfNotRun(today)) return *ended;
  return today.does_nothing ? Judgement{Verdict::kSkipped, Reason::kDoesNothing} : otherwise;
}

std::optional<Judgement> DecideIfNotComparable(const Observation& old_side,
                                               const Observation& new_side) {
  // Before Google Benchmark 1.8, an error was the only way to skip.
  if (new_side.error && new_side.error == old_side.error && !new_side.ran_in_part &&
      !old_side.ran_in_part) {
    return Judgement{Verdict::kSkipped, Reason::kUnsupported};
  }
  if (const auto ended = DecideIfNotRun(new_side)) return ended;
  if (new_side.does_nothing) {
    return old_side.does_nothing ? Judgement{Verdict::kSkipped, Reason::kDoesNothing}
                                 : Judgement{Verdict::kFail, Reason::kOptimisedAway};
  }
  if (old_side.Ran() && !old_side.does_nothing) return std::nullopt;
  return Judgement{.measured = Verdict::kNoBaseline,
                   .reason = Reason::kOldGaveNothing,
                   .is_not_replayed = old_side.is_uncountable};
}

// Where other work holds the cores, one thread is as fast as several, and a lost one does not show.
bool MayHideLostThreads(const Comparison& comparison, int recorded_cores) {
  const CoreUse& old_use = comparison.old_side.use;
  const int old_cores = std::max(old_use.cores, recorded_cores);
  return HasLostCores(comparison.new_side.use.cores, old_cores) && old_use.load < 0.75 * old_cores;
}

bool RateMayBeACost(const Comparison& comparison) {
  constexpr double kMuchLonger = 1.25;
  return comparison.new_side.is_rate &&
         comparison.new_side.run_time > kMuchLonger * comparison.old_side.run_time;
}

Judgement DecideStored(const StoredComparison& stored, const MetricDescriptor& metric,
                       bool is_not_replayed) {
  if (const auto ended = DecideIfNotComparable(stored.old_side, stored.new_side)) return *ended;
  if (!stored.same_work) return {Verdict::kNoBaseline, Reason::kOtherWork};
  Verdict verdict = stored.ratio * stored.limit < 1 ? Verdict::kImproved : Verdict::kPass;
  if (is_not_replayed) verdict = Verdict::kInconclusive;
  if (stored.ratio > stored.limit) {
    // One burst of noise cannot make code several times slower.
    const bool may_be_noise = !metric.exact && stored.is_brief && stored.ratio < 3 * stored.limit;
    verdict = may_be_noise ? Verdict::kInconclusive : Verdict::kFail;
  }
  return {verdict, Reason::kStoredNumbers};
}

Verdict VerdictOfTimes(const FileComparison::Times& times, double tolerance) {
  const double ratio = times.after / times.before;
  if (ratio * times.limit < 1) return Verdict::kImproved;
  if (ratio > times.limit) return Verdict::kFail;
  return times.can_pass && ratio <= 1 + tolerance ? Verdict::kPass : Verdict::kInconclusive;
}

Judgement DecideFiles(const FileComparison& files, double tolerance) {
  if (const auto ended = DecideIfNotComparable(files.old_side, files.new_side)) return *ended;
  if (!files.warning.empty()) return {Verdict::kNoBaseline, Reason::kOtherLibrary};
  const Verdict verdict = VerdictOfTimes(files.chosen, tolerance);
  // A file does not tell code that waits from a machine that was busy.
  if (verdict != Verdict::kFail && VerdictOfTimes(files.real, tolerance) == Verdict::kFail) {
    return {Verdict::kInconclusive, Reason::kWaitsLonger};
  }
  return {verdict, Reason::kFiles};
}

Judgement DecideRun(const BaselineEvidence& against, const OldRun& run) {
  Judgement judgement = DecideComparison(*run.comparison, against.recorded_cores);
  judgement.run = &run;
  return judgement;
}

// Where no old side could be set against today's.
Judgement DecideWithoutRatio(const Evidence& evidence, const BaselineEvidence& against) {
  const OldRun& first = against.runs.front();
  const Obstacle obstacle = first.side.obstacle;
  // A record from other hardware may be of a workload that the old program has only there.
  const bool needs_other_hardware = obstacle == Obstacle::kNoWorkload && against.baseline.record &&
                                    against.recorded_cores == 0 && !against.old_name;
  const bool is_excused = (IsNewTo(against) && against.gone.empty()) || needs_other_hardware ||
                          obstacle == Obstacle::kOtherBuild || obstacle == Obstacle::kSwitchedOff ||
                          obstacle == Obstacle::kNoProcesses;
  Judgement judgement = DecideAlone(*evidence.today, {Verdict::kNoBaseline, Reason::kNoOldSide});
  if (against.stored) judgement = DecideStored(*against.stored, *evidence.metric, !is_excused);
  judgement.run = &first;
  judgement.is_not_replayed = !is_excused && judgement.measured != Verdict::kSkipped;
  for (const OldRun& run : against.runs) {
    if (!run.comparison) continue;
    judgement = DecideRun(against, run);
    // Of two programs that the user has named, there is no other to run.
    judgement.is_not_replayed |= judgement.reason == Reason::kOtherWork && against.label.empty();
    if (judgement.reason != Reason::kOtherWork) break;
  }
  return judgement;
}

// What `run` has of the commit's own, where `likest` has today's.
Reason DifferenceBetween(const BaselineEvidence& against, const Variation& run,
                         const Variation& likest) {
  const bool has_new_test = TestDiffers(against) || likest.test == TestVersion::kTodaysWithHelpers;
  if (run.test != likest.test && has_new_test) return Reason::kTestChanged;
  if (run.todays_inputs != likest.todays_inputs) return Reason::kInputChanged;
  return run.todays_settings != likest.todays_settings ? Reason::kSettingChanged
                                                       : Reason::kCompared;
}

// Whether the comparison that is most like for like still differs in more than the code.
bool DiffersBesidesTheCode(const BaselineEvidence& against, const Variation& likest) {
  const bool test_differs = TestDiffers(against);
  return against.lacks_commit || likest.own_arguments ||
         (test_differs && likest.test == TestVersion::kOwn) ||
         (!against.environments.empty() && !likest.todays_packages) ||
         (!against.inputs.empty() && !likest.todays_inputs) ||
         (!against.settings.of_project.empty() && !likest.todays_settings);
}

// What a change of the input, the settings or the packages saves is a gain, as what it costs is a
// slowdown. A lighter test is none.
Judgement WithGainBesidesTheCode(const BaselineEvidence& against, const OldRun& likest,
                                 const Judgement& judgement) {
  const OldRun& first = against.runs.front();
  if (judgement.measured == Verdict::kFail || !IsJudged(judgement.measured) || !first.HasRatio() ||
      first.comparison->old_side.parameter != likest.comparison->old_side.parameter ||
      first.comparison->judgement.ratio.high >= likest.comparison->judgement.ratio.low ||
      DecideRun(against, first).measured != Verdict::kImproved ||
      DifferenceBetween(against, first.variation, likest.variation) == Reason::kTestChanged)
    return judgement;
  return {.measured = Verdict::kImproved, .reason = Reason::kGainBesidesCode, .run = &first};
}

// The runs have more and more of today's. It fails if any of them is slower.
Judgement DecideRuns(const Evidence& evidence, const BaselineEvidence& against) {
  const auto last = LikestRun(against);
  if (last == against.runs.rend()) return DecideWithoutRatio(evidence, against);
  const OldRun& likest = *last;
  Judgement judgement = DecideRun(against, likest);
  for (auto run = std::next(last);
       run != against.runs.rend() && judgement.measured != Verdict::kFail; ++run) {
    // Another parameter is another workload, as other declared work is.
    if (!run->HasRatio() ||
        run->comparison->old_side.parameter != likest.comparison->old_side.parameter)
      continue;
    Judgement other = DecideRun(against, *run);
    const bool difference_costs_time =
        IsJudged(DecideRun(against, likest).measured) ||
        likest.comparison->judgement.ratio.high < run->comparison->judgement.ratio.low;
    if (other.measured == Verdict::kFail && other.reason == Reason::kCompared &&
        difference_costs_time) {
      other.reason = DifferenceBetween(against, run->variation, likest.variation);
    }
    if (other.measured == Verdict::kFail ||
        (!IsJudged(other.measured) && IsJudged(judgement.measured)))
      judgement = other;
  }
  if (!DiffersBesidesTheCode(against, likest.variation))
    return WithGainBesidesTheCode(against, likest, judgement);
  if (judgement.measured != Verdict::kImproved) return judgement;
  return {.measured = Verdict::kInconclusive, .reason = Reason::kDoubtfulGain, .run = &likest};
}

const BaselineEvidence* FindRole(const Evidence& evidence, Role role) {
  const auto found = std::find_if(evidence.baselines.begin(), evidence.baselines.end(),
                                  [&](const BaselineEvidence& one) { return one.role == role; });
  return found == evidence.baselines.end() ? nullptr : &*found;
}

// A stand-in is trusted for the ratio that was accepted or, failing that, for the recorded time.
Judgement DecideTrust(const Evidence& evidence, const Judgement& first) {
  const BaselineEvidence& stand_in = *first.against;
  if (const BaselineEvidence* before = FindRole(evidence, Role::kBeforeStandIn)) {
    const Judgement judgement = DecideAgainst(evidence, *before);
    if (IsJudged(judgement.measured))
      return judgement.measured == Verdict::kFail ? judgement : first;
    if (judgement.reason == Reason::kCompared) return judgement;
  }
  if (!stand_in.needs_trust || !stand_in.drift || !stand_in.drift->is_far) return first;
  return {Verdict::kInconclusive, Reason::kUntrustedStandIn, &stand_in, first.run,
          /*is_not_replayed=*/true};
}

Judgement DecideRegression(const Evidence& evidence, const Policy& policy) {
  Judgement judgement = DecideAgainst(evidence, evidence.baselines.front());
  if (const BaselineEvidence* base = FindRole(evidence, Role::kBaseOfAccepted)) {
    const Judgement other = DecideAgainst(evidence, *base);
    const bool is_fine = other.measured == Verdict::kPass || other.measured == Verdict::kImproved;
    const bool is_slower = other.measured == Verdict::kFail && other.run->HasRatio();
    const bool is_gain_of_base =
        judgement.measured == Verdict::kImproved && other.measured == Verdict::kPass;
    if (judgement.measured == Verdict::kFail ? is_fine : is_slower || is_gain_of_base)
      judgement = other;
  }
  const BaselineEvidence* before = FindRole(evidence, Role::kBeforeStandIn);
  if (before != nullptr && judgement.measured == Verdict::kFail) {
    const Judgement other = DecideAgainst(evidence, *before);
    if (other.measured == Verdict::kFail && other.run->HasRatio()) judgement = other;
  }
  if (judgement.measured == Verdict::kFail) return judgement;
  if (const BaselineEvidence* record = FindRole(evidence, Role::kLastRecord)) {
    const Judgement other = DecideAgainst(evidence, *record);
    const bool is_compared = other.run != nullptr && other.run->HasRatio();
    if (is_compared && (other.measured == Verdict::kFail || judgement.is_not_replayed))
      judgement = other;
  }
  if (judgement.measured != Verdict::kFail) judgement = DecideTrust(evidence, judgement);
  if (judgement.measured == Verdict::kFail) return judgement;
  for (const BaselineEvidence& against : evidence.baselines) {
    if (!against.drift || !against.drift->is_far || against.needs_trust) continue;
    const std::vector<Difference>& changes = against.drift->changes;
    const bool has_suspect = std::any_of(changes.begin(), changes.end(), IsOfDependency);
    const bool has_cause = has_suspect && !against.drift->crowded_share;
    if (has_cause || policy.fail_on.contains(FailOn::kDrift)) {
      return {Verdict::kFail, has_cause ? Reason::kDependencyChanged : Reason::kDrift, &against,
              &against.runs.front()};
    }
    if (has_suspect)
      judgement = {Verdict::kInconclusive, Reason::kDependencyChanged, &against,
                   &against.runs.front()};
  }
  if (const BaselineEvidence& first = evidence.baselines.front(); !first.shared_packages.empty())
    return {Verdict::kFail, Reason::kLockChanged, &first, DecideAgainst(evidence, first).run};
  return judgement;
}

Judgement DecideLimit(const LimitEvidence& limit) {
  if (limit.lost_cores) return {Verdict::kFail, Reason::kLostCores};
  if (limit.implausible) return {Verdict::kFail, Reason::kImplausible};
  if (limit.decision == Decision::kUnknown) return {Verdict::kInconclusive, Reason::kLimit};
  if (limit.decision == Decision::kBeyond) return {Verdict::kFail, Reason::kLimit};
  // The driver counts everybody's work, so a neighbour could carry the test over its limit.
  if (limit.others_busy > 0 && limit.value.estimate - limit.others_busy < limit.limit) {
    return {Verdict::kInconclusive, Reason::kSharedGpu};
  }
  return {Verdict::kPass, Reason::kLimit};
}

Judgement DecideMeasured(const Evidence& evidence, const Policy& policy) {
  if (const auto& interruption = evidence.interruption)
    return {VerdictOfInterruption(interruption->reason), interruption->reason};
  if (evidence.limit) return DecideLimit(*evidence.limit);
  if (!evidence.baselines.empty()) return DecideRegression(evidence, policy);
  const Judgement otherwise = evidence.is_recording
                                  ? Judgement{Verdict::kPass, Reason::kRecorded}
                                  : Judgement{Verdict::kNoBaseline, Reason::kNoRecord};
  return evidence.today ? DecideAlone(*evidence.today, otherwise) : otherwise;
}

// The settings that could make it a failure, the most specific first.
std::vector<FailOn> SettingsThatApply(const Judgement& judgement) {
  const Reason reason = judgement.reason;
  if (reason == Reason::kNoGpu || reason == Reason::kNotLoadable) return {FailOn::kMissingDevice};
  if (reason == Reason::kTestGone || reason == Reason::kWorkloadGone) return {FailOn::kGone};
  std::vector<FailOn> settings;
  if (judgement.is_not_replayed) settings.push_back(FailOn::kNoReplay);
  if (judgement.measured == Verdict::kInconclusive) settings.push_back(FailOn::kInconclusive);
  if (judgement.measured == Verdict::kNoBaseline) settings.push_back(FailOn::kNoBaseline);
  return settings;
}

}  // namespace

Judgement DecideComparison(const Comparison& comparison, int recorded_cores) {
  if (comparison.amount_in_test) return {Verdict::kInconclusive, Reason::kOtherMeasurement};
  if (const auto ended = DecideIfNotComparable(comparison.old_side, comparison.new_side))
    return *ended;
  if (comparison.pairs.empty()) return {Verdict::kInconclusive, Reason::kNoPairs};
  if (!comparison.same_work) return {Verdict::kNoBaseline, Reason::kOtherWork};

  const Change change = comparison.judgement.change;
  if (IsWorse(change)) return {Verdict::kFail, Reason::kCompared};
  const bool judges_host = comparison.new_side.host_tolerance && !comparison.host_pairs.empty();
  if (judges_host && IsWorse(comparison.host_judgement.change))
    return {Verdict::kFail, Reason::kHostTime};
  if (change == Change::kUnknown) return {Verdict::kInconclusive, Reason::kCompared};
  if (!comparison.new_side.left_running.empty())
    return {Verdict::kInconclusive, Reason::kLeftRunning};
  if (change == Change::kImproved && RateMayBeACost(comparison))
    return {Verdict::kInconclusive, Reason::kRateAgainstTime};
  if (MayHideLostThreads(comparison, recorded_cores))
    return {Verdict::kInconclusive, Reason::kHidesLostThreads};
  if (judges_host && comparison.host_judgement.change == Change::kUnknown)
    return {Verdict::kInconclusive, Reason::kHostTime};
  return {change == Change::kImproved ? Verdict::kImproved : Verdict::kPass, Reason::kCompared};
}

Judgement DecideAgainst(const Evidence& evidence, const BaselineEvidence& against) {
  Judgement judgement{Verdict::kPass, Reason::kUnchanged};
  if (against.files) {
    judgement = DecideFiles(*against.files, evidence.tolerance);
  } else if (!against.unchanged) {
    judgement = DecideRuns(evidence, against);
  }
  judgement.against = &against;
  return judgement;
}

Judgement Decide(const Evidence& evidence, const Policy& policy) {
  Judgement judgement = DecideMeasured(evidence, policy);
  if (judgement.reason == Reason::kUncountable && evidence.is_instrumented) {
    judgement = {Verdict::kSkipped, Reason::kReportedSkip};
  }
  // A launch that fails takes no time.
  if (judgement.measured == Verdict::kImproved && !evidence.stripped_runtimes.empty()) {
    judgement.measured = Verdict::kInconclusive;
    judgement.reason = Reason::kMayNotLaunch;
  }
  judgement.verdict = judgement.measured;
  if (IsJudged(judgement.measured) || evidence.is_recording) return judgement;
  for (const FailOn setting : SettingsThatApply(judgement)) {
    if (policy.fail_on.contains(setting) && !judgement.failing_setting)
      judgement.failing_setting = setting;
  }
  if (judgement.failing_setting || policy.strict) judgement.verdict = Verdict::kFail;
  return judgement;
}

bool IsFault(const Judgement& judgement) {
  constexpr std::array kFaults = {
      Reason::kError,         Reason::kCommandFailed, Reason::kReplayFailed, Reason::kGpuError,
      Reason::kWorkloadThrew, Reason::kReportedError, Reason::kUncountable};
  return std::count(kFaults.begin(), kFaults.end(), judgement.reason) > 0;
}

bool IsOfDependency(const Difference& change) {
  using Kind = Difference::Kind;
  return change.kind == Kind::kLibrary || change.kind == Kind::kDependency ||
         change.kind == Kind::kBlas || change.kind == Kind::kCompiler ||
         change.kind == Kind::kDriver || change.kind == Kind::kPackage;
}

}  // namespace peakgate
