// Words for a verdict against a baseline: which one it was, what else differs, and what to do.

#include <algorithm>

#include "core/settings/suite_list.h"
#include "core/system/text.h"
#include "reports/verdicts/parts.h"
#include "sides/rebuild/todays_test.h"
#include "store/project/accept_job.h"

namespace peakgate {
namespace {

using Role = BaselineEvidence::Role;

// How to record this test alone: a command or, in CI, the job to run.
std::string AcceptCommand(const Assertion& assertion) {
  const std::string test = fmt::format("{}.{}", assertion.name.suite, assertion.name.test);
  const std::string filter = ReplaceAll(ReplaceAll(test, "-", "?"), ":", "?");
  const std::string record = RecordCommand(assertion.project.suite);
  if (AcceptJob().empty()) return fmt::format("{} --tests {}", record, ShellQuote(filter));
  // It is typed into a form, where quotes would become a part of it.
  return fmt::format("{} with the test filter {}", record, Printable(filter));
}

std::string RecordNewCommand(const Assertion& assertion) {
  // The job has no --new-only, and without a filter it would accept every other test as well.
  return AcceptJob().empty() ? RecordCommand(assertion.project.suite) + " --new-only"
                             : AcceptCommand(assertion);
}

bool CanBeSearched(const Wording& wording, const BaselineEvidence& against) {
  const OldRun* run = wording.judgement.run;
  return run != nullptr && run->side.program && run->HasRatio() && !against.lacks_commit &&
         wording.evidence.metric != &kKernelMetric && HasProject(wording.assertion.project.suite);
}

// It names the commit, since the user's machine may lack the job's PEAKGATE_BASE.
std::string WhyCommand(const Assertion& assertion, const BaselineEvidence& against) {
  const Project& project = assertion.project;
  std::string command =
      "peakgate why " + ShellQuote(Printable(project.suite.name + "." + assertion.name.key));
  if (project.settings.base) command += " --from " + ShortCommit(against.baseline.commit);
  if (AcceptJob().empty())
    command += " --build-dir " + ShellQuote(project.suite.build_dir.native());
  return command;
}

template <typename Names>
std::string Listed(const Names& names) {
  constexpr std::size_t kMost = 5;
  return ReplaceAll(CappedLines({names.begin(), names.end()}, names.size(), kMost), "\n", ", ");
}

std::string ListedInputs(const Wording& wording, const BaselineEvidence& against) {
  std::vector<std::string> names;
  names.reserve(against.inputs.size());
  for (const fs::path& file : against.inputs)
    names.push_back(file.lexically_proximate(wording.assertion.project.repository->Root()));
  return Listed(names);
}

std::string ListedSettings(const std::vector<ChangedSetting>& settings) {
  std::vector<std::string> texts;
  texts.reserve(settings.size());
  const auto shown = [](const std::optional<std::string>& value) {
    return value.value_or("").empty() ? "unset" : *value;
  };
  for (const ChangedSetting& setting : settings)
    texts.push_back(
        fmt::format("{} was {}, is {}", setting.name, shown(setting.before), shown(setting.after)));
  return ReplaceAll(CappedLines(texts, texts.size(), 5), "\n", "; ");
}

void WordAlone(const Wording& wording, const std::string& predicate) {
  const Observation& today = *wording.evidence.today;
  if (WordMissingAmount(wording, {}, today)) return;
  const MetricDescriptor& metric = *wording.evidence.metric;
  Result& result = wording.result;
  wording.Say(predicate, metric.format(today.amount));
  result.Add("measured", fmt::format("{} {}", result.brief, today.per));
  result.figures.Of(metric).today.value = metric.Shown(today.amount);
  if (today.peak_bytes <= 0) return;
  result.figures.Of(DescriptorOf(Metric::kPeakMemory)).today.value = today.peak_bytes;
  result.Add("memory", FormatBytes(today.peak_bytes) + " at its peak");
}

std::string HasNoBaseline(const Evidence& evidence) {
  return evidence.metric == &kKernelMetric ? "have no baseline: " : "has no baseline: ";
}

void WordUnchanged(const Wording& wording, const BaselineEvidence& against) {
  Result& result = wording.result;
  const StoredFigures& stored = against.unchanged->figures;
  const MetricDescriptor& metric = *wording.evidence.metric;
  wording.Say(fmt::format("is unchanged since {}, so it was not {}", DescribeBaseline(against),
                          metric.exact ? "counted" : "timed"),
              fmt::format("unchanged; {} when recorded", metric.format(stored.amount)));
  result.baseline->method = NameOf(Method::kUnchanged);
  result.metric = metric.name;
  result.figures.Of(metric).today.value = stored.amount;
  result.figures.Of(metric).from_record = 1;
  if (!wording.assertion.gpu) result.figures.cores = stored.cores;
  result.Add("recorded",
             fmt::format("{} on {:.10}", metric.format(stored.amount), against.unchanged->time));
  result.Add("method",
             "unchanged: its program, libraries, files and variables are the baseline's. "
             "PEAKGATE_SKIP_UNCHANGED=off measures it anyway.");
}

void WordNoOldSide(const Wording& wording, const BaselineEvidence& against) {
  const Evidence& evidence = wording.evidence;
  const OldSide& side = against.runs.front().side;
  const std::string why = DescribeObstacle(side, wording.assertion.project.suite);
  if (!evidence.why_no_baseline.empty() && !against.old_name)
    return WordAlone(wording, HasNoBaseline(evidence) + evidence.why_no_baseline);
  if (evidence.is_new || side.obstacle == Obstacle::kNoWorkload ||
      side.obstacle == Obstacle::kOtherBuild) {
    return WordAlone(wording, fmt::format("{}at {}, {}", HasNoBaseline(evidence),
                                          DescribeBaseline(against), why));
  }
  const char* numbers = against.baseline.record ? ", and its numbers are from other hardware"
                                                : ", and it has no record";
  WordAlone(wording, fmt::format("cannot be compared with {}: {}{}", DescribeBaseline(against), why,
                                 evidence.metric == &kKernelMetric ? "" : numbers));
  if (wording.judgement.reason == Reason::kNoOldSide)
    wording.result.brief = "nothing to compare with";
}

void WordDrift(const Wording& wording, const BaselineEvidence& against) {
  const Drift& drift = *against.drift;
  Result& result = wording.result;
  const Reason reason = wording.judgement.reason;
  const MetricDescriptor& metric = *wording.evidence.metric;
  result.figures.drift_ratio = drift.amount / drift.recorded;
  if (!drift.is_far) return;
  const std::string times =
      fmt::format("the baseline itself {} {}, against {} when it was recorded.", metric.verb,
                  metric.format(drift.amount), metric.format(drift.recorded));
  const std::string amount = FormatChange(drift.amount / drift.recorded);
  if (reason == Reason::kUntrustedStandIn) {
    wording.Say(fmt::format("cannot be compared with {}, which is gone; the commit that added its "
                            "record is {} slower than that record",
                            ShortCommit(against.baseline.record->commit), amount),
                "its recorded commit is gone");
  }
  if (against.needs_trust) return;
  result.drift = true;
  if (reason != Reason::kDrift && reason != Reason::kDependencyChanged) {
    result.Add("drift", "The machine changed: " + times);
    if (!drift.changes.empty() && wording.judgement.measured != Verdict::kFail)
      result.Add("changed", DescribeChanges(drift.changes));
    return;
  }
  result.Add("code", result.summary);
  if (reason == Reason::kDrift) {
    wording.Say(fmt::format("fails on machine drift of {} since {}: PEAKGATE_FAIL_ON has drift",
                            amount, DescribeBaseline(against)),
                "drift " + amount);
    return wording.AddFinding(FindingId::kMachineDrift, likelihood::kPossible,
                              "The machine changed: " + times,
                              "Undo the change to the machine, or accept it with a new record.");
  }
  std::vector<std::string> names;
  for (const Difference& change : drift.changes) {
    if (IsOfDependency(change)) names.push_back(change.what);
  }
  if (drift.crowded_share) {
    wording.Say(fmt::format("is slower than the record of {}, by {}, which may come from a busy "
                            "machine or from a changed dependency: {}",
                            DescribeBaseline(against), amount, Listed(names)),
                "dependency or load " + amount);
    return result.Add(
        "load", fmt::format("A thread got {:.0f}% of a CPU. Run it again on a quieter machine.",
                            100 * *drift.crowded_share));
  }
  wording.Say(
      fmt::format("is slower than the record of {}, by {}, and a dependency has changed: {}",
                  DescribeBaseline(against), amount, Listed(names)),
      "dependency " + amount);
  wording.AddFinding(
      FindingId::kDependencyChanged, likelihood::kLikely,
      fmt::format("Both versions use today's {}, and with it {}", Listed(names), times),
      "Go back to what was recorded.");
}

std::string DescribeSharedPackage(const SharedPackage& package) {
  const auto shown = [](const std::string& entry) { return entry.empty() ? "not listed" : entry; };
  return fmt::format("{} was {} in {}, is {}; both versions ran with {}.", package.name,
                     shown(package.before), package.lock_file, shown(package.after),
                     package.installed.empty() ? "the same copy of it" : package.installed);
}

void WordSharedPackages(const Wording& wording, const BaselineEvidence& against) {
  std::vector<std::string> names;
  std::vector<std::string> lines;
  std::string fix =
      "Add \"setup\" to peakgate.json, with the command that installs from the lock file, so that "
      "the old version gets its own packages.";
  const std::string setup = SetupListedIn(wording.assertion.project.suite.source_dir);
  for (const SharedPackage& package : against.shared_packages) {
    names.push_back(package.name);
    lines.push_back(DescribeSharedPackage(package));
    if (package.is_stale)
      fix = fmt::format("Install what {} asks for, and run it again{}", package.lock_file,
                        setup.empty() ? "." : ". Your \"setup\" is: " + Printable(setup));
  }
  wording.result.Add("code", wording.result.summary);
  wording.Say(fmt::format("has a changed dependency, {}, that could not be compared with {}",
                          Listed(names), DescribeBaseline(against)),
              "dependency not compared");
  wording.AddFinding(FindingId::kDependencyChanged, likelihood::kProven,
                     CappedLines(lines, lines.size(), 8), fix);
}

// Where only what differs besides the code costs the time.
void AddFindingOfDifference(const Wording& wording, const BaselineEvidence& against) {
  const std::string same = "the baseline's code is not measurably faster than today's.";
  const std::string diff = SeeChangesSince(ShortCommit(against.baseline.commit));
  const Reason reason = wording.judgement.reason;
  if (reason == Reason::kTestChanged) {
    wording.AddFinding(
        FindingId::kTestChanged, likelihood::kProven,
        fmt::format("The test has changed{}, and with today's test {}",
                    against.test_files.empty() ? "" : " in " + Listed(against.test_files), same),
        diff + "\nIf it is meant to do more, declare that with Items(), Bytes() or Flops().");
  } else if (reason == Reason::kInputChanged) {
    wording.AddFinding(FindingId::kInputChanged, likelihood::kProven,
                       fmt::format("The input has changed, and on today's {} {}",
                                   ListedInputs(wording, against), same),
                       diff);
  } else if (reason == Reason::kSettingChanged) {
    wording.AddFinding(
        FindingId::kOptionChanged, likelihood::kProven,
        fmt::format("{}. With today's value {}", ListedSettings(against.settings.of_project), same),
        diff);
  }
}

void AddWholeRatio(const Wording& wording, const BaselineEvidence& against) {
  const OldRun& first = against.runs.front();
  const OldRun* deciding = wording.judgement.run;
  if (deciding == &first || !first.HasRatio() || deciding->variation.test != TestVersion::kOwn)
    return;
  const Interval& ratio = first.comparison->judgement.ratio;
  const double bias = first.comparison->bias ? first.comparison->bias->estimate : 1;
  wording.result.figures.whole_ratio = {ratio.estimate / bias, ratio.low / bias, ratio.high / bias};
}

void NoteGainBesidesTheCode(const Wording& wording, const BaselineEvidence& against) {
  const OldRun& likest = *LikestRun(against);
  const Variation& variation = likest.variation;
  std::vector<std::string> shared;
  if (variation.todays_inputs) shared.push_back(ListedInputs(wording, against));
  if (variation.todays_packages) shared.emplace_back("packages");
  if (variation.todays_settings)
    shared.push_back(fmt::format("settings ({})", ListedSettings(against.settings.of_project)));
  wording.result.Add(
      "code",
      fmt::format("{} in cost from your code alone, when both versions use today's {}",
                  DescribeChange(likest.comparison->judgement.ratio), Join(shared, " and ")));
}

std::string DescribeVariation(const Variation& variation) {
  if (variation.own_arguments) return "Its earlier arguments";
  if (variation.todays_settings) return "Today's settings";
  return variation.test == TestVersion::kOwn ? "Today's input" : "Today's test";
}

// Why a verdict may mean less than it seems.
void NoteOtherRuns(const Wording& wording, const BaselineEvidence& against) {
  Result& result = wording.result;
  const std::string commit = ShortCommit(against.baseline.commit);
  const OldRun* deciding = wording.judgement.run;
  const bool is_compared = deciding != nullptr && deciding->HasRatio();
  for (const OldRun& run : against.runs) {
    const OldSide& side = run.side;
    if (&run == &against.runs.front() || run.HasRatio() ||
        run.variation.test == TestVersion::kTodaysWithHelpers)
      continue;
    if (is_compared && (deciding->variation.own_arguments ||
                        deciding->variation.test == TestVersion::kTodaysWithHelpers))
      continue;
    const std::string why = run.comparison
                                ? "it still has no such workload with the same declared work"
                                : (side.obstacle == Obstacle::kBuildFailed
                                       ? side.error
                                       : DescribeObstacle(side, wording.assertion.project.suite));
    const std::string text =
        fmt::format("{} cannot be run on the code of {}", DescribeVariation(run.variation), commit);
    result.Add("note", fmt::format("{}: {}.", text, why));
    if (!side.first_error.empty()) result.Add("output", side.first_error);
    if (is_compared) result.notices.push_back(text + ", so each version ran its own");
  }
  if (!is_compared) return;
  if (deciding->variation.own_arguments) {
    result.notices.push_back(
        fmt::format("{} rejects today's arguments, so it got its own", commit));
    result.Add("note", result.notices.back() + ".");
  }
  if (against.old_name && deciding->variation.test == TestVersion::kOwn)
    result.Add("note", fmt::format("It was called {} there.", Printable(against.old_name->key)));
  if (!against.settings.of_job.empty())
    result.Add(
        "note",
        fmt::format("The record is of a job with other settings, so both versions got today's: {}.",
                    ListedSettings(against.settings.of_job)));
  if (wording.evidence.uses_no_project_file && IsEverRun(wording.assertion.project.suite)) {
    result.notices.emplace_back(
        "the command used no file of the project, so the old and new versions ran the same code");
    result.Add(
        "warning",
        "The command used no file of the project, so the old and new versions ran the same code. "
        "Run the project from its source or build folder, not from where it is installed.");
  }
  if (wording.judgement.measured != Verdict::kFail) return;
  std::vector<std::string> lines;
  for (const fs::path& file : deciding->old_files) {
    if (file != wording.assertion.project.suite.executable && file.filename() != kTodaysTestTarget)
      lines.push_back(file.native() + " differs from the baseline's copy");
  }
  if (!lines.empty()) result.Add("uses", CappedLines(lines, lines.size(), 8));
}

void NoteOldSide(const Wording& wording, const BaselineEvidence& against) {
  Result& result = wording.result;
  const OldSide& side = against.runs.front().side;
  if (!side.build_change.empty())
    result.Add("warning",
               fmt::format("The project's own settings changed: {}.", side.build_change));
  if (!side.snapshot_damage.empty())
    result.Add("warning", fmt::format("The snapshot was damaged: {}.", side.snapshot_damage));
  if (!side.why_no_snapshot.empty())
    result.Add("note", fmt::format("The snapshot is not used: {}.", side.why_no_snapshot));
  if (side.obstacle != Obstacle::kBuildFailed) return;
  result.Add("warning", fmt::format("THE REBUILD OF {} FAILED: {}",
                                    ShortCommit(against.baseline.commit), side.error));
  if (!side.first_error.empty()) result.Add("output", side.first_error);
}

constexpr const char* kUnshallowAdvice = "Give this clone its history: git fetch --unshallow";

void NoteBaseline(const Wording& wording) {
  Result& result = wording.result;
  const Project& project = wording.assertion.project;
  const BaselineEvidence& first = wording.evidence.baselines.front();
  const Baseline& baseline = first.baseline;
  if (baseline.concurrent) {
    result.Add("note", fmt::format("The records of {:.12} and {:.12} each accepted a change; "
                                   "{:.12}, the first commit with both, is used instead.",
                                   baseline.concurrent->commit, baseline.record->commit,
                                   baseline.stand_in));
  } else if (baseline.is_from_other_line) {
    result.Add("note",
               fmt::format("The record of {:.12} was made against code that this branch lacks; "
                           "{:.12}, which added it, is used instead.",
                           baseline.record->commit, baseline.stand_in));
  } else if (!baseline.stand_in.empty()) {
    result.Add(
        "note",
        fmt::format(
            "The recorded commit {:.12} was squashed or rebased away; {}.", baseline.record->commit,
            baseline.commit != baseline.stand_in
                ? "it can still be had, and is used"
                : fmt::format("{:.12}, which added its record, is used instead{}",
                              baseline.stand_in,
                              baseline.sources_differ ? ", though its sources differ" : "")));
  } else if (baseline.record && !baseline.distance) {
    result.Add("note", fmt::format("This clone is shallow and its history does not reach {:.12}, "
                                   "whose record is the newest in the tree.",
                                   baseline.commit));
  }
  if (baseline.unjoined && wording.judgement.measured == Verdict::kFail) {
    result.Add("note",
               fmt::format("The record of {:.12} accepted {} on another branch. A shallow clone "
                           "cannot join the two records.",
                           baseline.unjoined->commit,
                           FormatChange(wording.evidence.metric->Shown(baseline.unjoined->ratio))));
    result.Add("fix", kUnshallowAdvice);
  }
  if (baseline.accepted_since_base)
    result.Add("accepted",
               "by a record since the base revision: " + Printable(baseline.record->reason));
  if (first.allowance != 1)
    result.Add(
        "note",
        fmt::format("The record leaves {} unaccepted, which its base revision had lost already.",
                    FormatChange(1 / first.allowance)));
  const auto is_clean = [&] {
    return project.repository->ModifiedFiles(project.settings.baselines).empty();
  };
  if (baseline.distance == 0 && !baseline.sources_differ && project.repository &&
      Remember(project, "is clean", is_clean)) {
    result.Add("note", "HEAD is the baseline and the tree is clean: it is compared with itself.");
  }
  const std::string name = DescribeBaseline(first);
  switch (wording.judgement.against->role) {
    case Role::kLastRecord:
      return result.Add("note", fmt::format("It is held to the last record, since {}.",
                                            first.runs.front().HasRatio()
                                                ? "it is also slower than the base revision " +
                                                      name + ", and small steps add up"
                                                : "the base revision " + name + " cannot be run"));
    case Role::kBeforeStandIn:
      return result.Add("note",
                        "Such a commit is trusted only for what its record accepted, so it is held "
                        "to the baseline before it.");
    case Role::kBaseOfAccepted:
      return result.Add("note",
                        "That record was made against another base revision, so it is held to "
                        "today's, with what was accepted.");
    default:
      return;
  }
}

// Against itself, a stand-in shows nothing of what it cost.
void AddRatioToBefore(const Wording& wording) {
  const BaselineEvidence& before = wording.evidence.baselines.back();
  if (before.role != Role::kBeforeStandIn || wording.judgement.against->baseline.distance != 0 ||
      before.runs.empty() || !before.runs.front().HasRatio())
    return;
  const Comparison& comparison = *before.runs.front().comparison;
  wording.result.baseline->before = before.baseline.commit;
  wording.result.figures.ratio_to_before =
      comparison.judgement.ratio.estimate / (comparison.bias ? comparison.bias->estimate : 1);
}

void AddAdvice(const Wording& wording, const BaselineEvidence& against) {
  const Assertion& assertion = wording.assertion;
  const Judgement& judgement = wording.judgement;
  Result& result = wording.result;
  const std::string accept = AcceptCommand(assertion);
  if (judgement.is_not_replayed) {
    result.why_not_replayed = DescribeObstacle(against.runs.front().side, assertion.project.suite);
    if (judgement.reason == Reason::kOtherWork)
      result.why_not_replayed =
          "its declared work changed, and today's test cannot be run on the old code";
    if (judgement.reason == Reason::kUntrustedStandIn)
      result.why_not_replayed = "the recorded commit is gone";
    if (judgement.reason == Reason::kOldGaveNothing)
      result.why_not_replayed = "it cannot be counted";
    if (!against.gone.empty()) {
      result.why_not_replayed = fmt::format(
          "it may have replaced {}, and cannot be compared with that", Listed(against.gone));
      result.Add("gone", result.why_not_replayed);
    }
    result.Add("fix", against.runs.front().side.obstacle == Obstacle::kNoCommit &&
                              !assertion.project.repository->ShallowCut().empty()
                          ? kUnshallowAdvice
                          : "Make today's version the baseline: " + accept);
  } else if (judgement.reason == Reason::kMayNotLaunch) {
    result.Add("fix",
               "Do not strip the library, or link it with -cudart shared (in CMake, "
               "CUDA_RUNTIME_LIBRARY Shared). If its results are right, accept the gain: " +
                   accept);
  } else if (judgement.reason == Reason::kLockChanged) {
    result.Add("fix", "Or accept the change without a comparison: " + accept);
  } else if (judgement.measured == Verdict::kImproved ||
             judgement.reason == Reason::kDoubtfulGain) {
    result.Add("hint", "Make the faster version the baseline: " + accept);
  } else if ((judgement.measured == Verdict::kFail && !IsFault(judgement) &&
              judgement.reason != Reason::kOptimisedAway) ||
             judgement.reason == Reason::kHidesLostThreads) {
    if (CanBeSearched(wording, against))
      result.Add("fix", "Find the lines that cause it: " + WhyCommand(assertion, against));
    result.Add("fix", fmt::format("Undo the {}, or accept it: {}",
                                  wording.evidence.metric == &kKernelMetric ? "change" : "slowdown",
                                  accept));
  } else if (judgement.reason == Reason::kOtherWork ||
             (result.is_new && judgement.measured == Verdict::kNoBaseline)) {
    result.Add("fix",
               (result.is_new ? "It is new. Record it: " : "") + RecordNewCommand(assertion));
  } else if (judgement.measured == Verdict::kPass &&
             (!against.baseline.record || against.old_name) && !assertion.project.settings.base) {
    result.Add("hint", "Record it, so that the old commit need not be built again: " +
                           RecordNewCommand(assertion));
  }
}

void WordAgainst(const Wording& wording, const BaselineEvidence& against) {
  const OldRun* run = wording.judgement.run;
  if (against.unchanged) return WordUnchanged(wording, against);
  if (run->comparison) {
    wording.result.baseline->method = NameOf(run->side.method);
    WordComparison(wording);
    AddWholeRatio(wording, against);
  } else if (against.stored) {
    WordStoredNumbers(wording);
  } else {
    WordNoOldSide(wording, against);
  }
  if (wording.judgement.reason == Reason::kMayNotLaunch) {
    wording.Say(fmt::format("takes less than {}, but a kernel may have failed to launch: {} is "
                            "stripped and has its own CUDA runtime, whose errors cannot be read",
                            DescribeBaseline(against), Listed(wording.evidence.stripped_runtimes)),
                wording.result.brief + ", but a launch may have failed");
  }
  if (against.drift) WordDrift(wording, against);
  if (wording.judgement.reason == Reason::kLockChanged) WordSharedPackages(wording, against);
  AddFindingOfDifference(wording, against);
  if (wording.judgement.reason == Reason::kGainBesidesCode)
    NoteGainBesidesTheCode(wording, against);
  NoteOldSide(wording, against);
  NoteOtherRuns(wording, against);
}

}  // namespace

std::string DescribeBaseline(const BaselineEvidence& against) {
  const Baseline& baseline = against.baseline;
  if (!against.label.empty()) return against.label;
  if (!baseline.stand_in.empty() && baseline.commit != baseline.stand_in)
    return ShortCommit(baseline.commit);
  if (!baseline.distance)
    return ShortCommit(baseline.commit) +
           (against.role == Role::kBaseline ? " (distance unknown)" : "");
  return fmt::format("{} ({} back)", ShortCommit(baseline.commit),
                     FormatCount(*baseline.distance, "commit"));
}

std::string DescribeObstacle(const OldSide& side, const Suite& suite) {
  const char* no_snapshot = side.why_no_snapshot.empty() ? "there is no snapshot, and "
                                                         : "there is no usable snapshot, and ";
  switch (side.obstacle) {
    case Obstacle::kSwitchedOff:
      return "replay is switched off";
    case Obstacle::kNoProject:
      return fmt::format(
          "{}the suite was not made by peakgate's CMake functions, nor listed in peakgate.json",
          no_snapshot);
    case Obstacle::kNoCommit:
      return fmt::format("{}this clone lacks the commit, which no remote gave", no_snapshot);
    case Obstacle::kNoSuite:
      return IsListed(suite) ? fmt::format("it has no peakgate.json that builds {}", suite.name)
                             : fmt::format("it has no suite {}", suite.name);
    case Obstacle::kBuildFailed:
      return "the rebuild failed";
    default:
      return side.error;
  }
}

void WordRegression(const Wording& wording) {
  const Evidence& evidence = wording.evidence;
  Result& result = wording.result;
  result.is_new = evidence.is_new;
  if (const auto& today = evidence.today; today && today->Ran()) {
    if (evidence.metric == &kKernelMetric)
      result.figures.Of(kKernelMetric).today.value = today->amount;
    if (evidence.metric != &kKernelMetric && !today->on_device)
      result.figures.cores = today->use.cores;
    for (const std::string& unknown : Describe(today->unknowns)) result.Add("note", unknown);
  }
  const BaselineEvidence* against = wording.judgement.against;
  if (against == nullptr) {
    WordAlone(wording, evidence.is_recording ? "was measured"
                                             : HasNoBaseline(evidence) + evidence.why_no_baseline);
    if (evidence.is_new)
      result.Add("fix", "It is new. Record it: " + RecordNewCommand(wording.assertion));
    return;
  }
  result.figures.tolerance = evidence.tolerance;
  if (against->files) return WordFiles(wording);
  if (!against->label.empty()) return WordComparison(wording);

  const Baseline& first = evidence.baselines.front().baseline;
  result.baseline = {.commit = against->baseline.commit,
                     .distance = against->baseline.distance,
                     .accepted = first.accepted_since_base,
                     .reason = first.record ? first.record->reason : "",
                     .recorded = first.record ? first.record->commit : ""};
  AddRatioToBefore(wording);
  WordAgainst(wording, *against);
  AddAdvice(wording, *against);
  NoteBaseline(wording);
  if (!first.accepted_ratio) return;
  result.figures.accepted_ratio = first.accepted_ratio;
  if (*first.accepted_ratio > 1 + evidence.tolerance) {
    result.brief = fmt::format(
        "accepted {}; {} {}", FormatChange(evidence.metric->Shown(*first.accepted_ratio)),
        against->role == Role::kBaseline ? "since then" : "now", result.brief);
  }
}

}  // namespace peakgate
