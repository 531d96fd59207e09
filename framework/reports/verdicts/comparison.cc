// Words for two amounts that were set against each other.

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/system/text.h"
#include "diagnosis/rules.h"
#include "gate/pairs.h"
#include "reports/verdicts/parts.h"

namespace peakgate {
namespace {

const char* MannerOf(Schedule schedule) {
  switch (schedule) {
    case Schedule::kTurnsOnOneCpu:
      return ", on one CPU";
    case Schedule::kOneAtATime:
      return ", one at a time to fit in memory";
    case Schedule::kBeforeTheTest:
      return ", one at a time before the test, since the GPU admits one process";
    case Schedule::kApart:
      return ", one at a time, since two copies would disturb each other";
    case Schedule::kAtOnceOnOneCpu:
      return ", at once on one CPU";
    case Schedule::kWholeRuns:
      return ", alternating whole runs";
    case Schedule::kTurns:
    case Schedule::kCounted:
      break;
  }
  return "";
}

std::string MethodOf(const BaselineEvidence& against, const OldRun& run) {
  if (!against.label.empty()) return "live";
  const Variation& variation = run.variation;
  std::string method = variation.test == TestVersion::kOwn
                           ? fmt::format("replay of its {}", NameOf(run.side.method))
                           : "today's test, built against its code";
  if (variation.todays_inputs) method += ", on today's input";
  if (variation.todays_packages) method += ", with today's packages";
  if (variation.todays_settings) method += ", with today's settings";
  return variation.own_arguments ? method + ", with its own arguments" : method;
}

// In the metric's own terms, in which a rate falls, and a count may rise from zero.
std::string DescribeChange(const MetricDescriptor& metric, double old_amount, double new_amount,
                           const Interval& ratio) {
  if (metric.is_inverse)
    return DescribeChange(Interval{1 / ratio.high, 1 / ratio.estimate, 1 / ratio.low});
  return old_amount > 0 || new_amount == 0 ? DescribeChange(ratio) : "up from none";
}

void WordOtherWork(const Wording& wording, const Observation& old_side,
                   const Observation& new_side) {
  const MetricDescriptor& metric = *wording.evidence.metric;
  wording.Say("has no baseline: its declared work changed since " +
                  DescribeBaseline(*wording.judgement.against),
              "declared work changed");
  const auto describe = [&](const Observation& side) {
    return fmt::format("{} {} for {}", metric.format(side.amount), new_side.per,
                       Describe(side.work));
  };
  wording.result.Add("measured", describe(new_side));
  wording.result.Add("baseline", describe(old_side));
  AddAmounts(wording.result, metric, old_side.amount, new_side.amount);
}

void AddFigures(Result& result, const Comparison& comparison) {
  const Interval& ratio = comparison.judgement.ratio;
  const Schedule schedule = comparison.schedule;
  constexpr double kRounding = 1e-9;
  if (std::abs(comparison.tolerance - result.figures.tolerance.value_or(0)) > kRounding)
    result.figures.ratio_limit = 1 + comparison.tolerance;
  result.figures.ratio = {ratio.estimate, ratio.low, ratio.high};
  result.figures.pairs = static_cast<double>(comparison.CountPairs());
  for (const PairSample& pair : comparison.pairs) {
    const double value = std::exp(comparison.judgement.is_of_totals ? pair.total : pair.typical);
    if (std::isfinite(value)) result.pair_ratios.push_back(value);
  }
  if (schedule == Schedule::kOneAtATime || schedule == Schedule::kBeforeTheTest ||
      schedule == Schedule::kApart) {
    result.figures.one_at_a_time = 1;
  } else if (schedule == Schedule::kAtOnceOnOneCpu || schedule == Schedule::kWholeRuns) {
    result.figures.shared_cpu = schedule == Schedule::kAtOnceOnOneCpu ? 1 : 0;
  }
}

void AddLayouts(const Wording& wording, const Comparison& comparison) {
  const Layouts& layouts = comparison.layouts.value();
  Result& result = wording.result;
  const std::string moved =
      Printable(layouts.function) +
      (layouts.has_new_address ? " has moved" : " lies in other memory pages");
  if (layouts.count == 0) {
    return result.Add(
        "note",
        fmt::format(
            "{}, which can change the time by itself. Other layouts could not be tried: {}.", moved,
            layouts.fault));
  }
  result.Add("layouts", fmt::format("The verdict is the mean over {} of both versions, since {}. "
                                    "As they were built, the time is {}.",
                                    FormatCount(static_cast<std::int64_t>(layouts.count), "layout"),
                                    moved, FormatChange(layouts.as_built)));
  if (!IsPass(comparison.judgement.change) || layouts.as_built <= 1 + comparison.tolerance) return;
  result.notices.push_back(
      fmt::format("it is {} as built, but only because {}", FormatChange(layouts.as_built), moved));
  wording.AddFinding(
      {.id = NameOf(FindingId::kCodeMoved),
       .serious = false,
       .cause = layouts.has_new_address ? "The same instructions are slower at their new address."
                                        : "The same instructions are slower in those pages.",
       .fix = layouts.has_new_address
                  ? "To keep that from changing, build them with -O2 -falign-functions=64."
                  : "Nothing needs mending: the kernel chooses the pages."});
}

void AddMeasurement(const Wording& wording, const Comparison& comparison) {
  Result& result = wording.result;
  const MetricDescriptor& metric = *wording.evidence.metric;
  const Observation& before = comparison.old_side;
  const Observation& after = comparison.new_side;
  AddAmounts(result, metric, before.amount, after.amount);
  result.Add("measured", fmt::format("{} {}; the baseline {} {}", metric.format(after.amount),
                                     after.per, metric.verb, metric.format(before.amount)));
  if (before.peak_bytes > 0 && after.peak_bytes > 0) {
    result.figures.Of(DescriptorOf(Metric::kPeakMemory)) = {{after.peak_bytes}, before.peak_bytes};
    result.Add("memory",
               fmt::format("{} at its peak; the baseline needs {}", FormatBytes(after.peak_bytes),
                           FormatBytes(before.peak_bytes)));
  }
  result.Add("method", fmt::format("{}, {} of processes{}",
                                   MethodOf(*wording.judgement.against, *wording.judgement.run),
                                   FormatCount(comparison.CountPairs(), "pair"),
                                   MannerOf(comparison.schedule)));
  if (comparison.judgement.change == Change::kStalls) {
    result.Add("stalls",
               "That is the typical call. The verdict is on the total, which has grown more: some "
               "calls or some processes are much slower than the rest.");
  }
  if (comparison.layouts) AddLayouts(wording, comparison);
  if (comparison.bias) {
    result.figures.bias = comparison.bias->estimate;
    result.Add(
        "bias",
        fmt::format("The baseline's own time changes by {} when it is started the way today's "
                    "program is. That bias is added to the tolerance of {}.",
                    DescribeChange(*comparison.bias), FormatShare(wording.evidence.tolerance)));
  }
  if (!comparison.control_fault.empty())
    result.Add("note", fmt::format("The control run of the baseline against itself failed: {}.",
                                   comparison.control_fault));
  if (comparison.scatters)
    result.Add("note", "Its count differs from run to run, so it is judged as a time would be.");
  if (!comparison.why_apart.empty())
    result.Add("note", fmt::format("The old and new versions do not run at the same time: {}.",
                                   comparison.why_apart));
  if (!comparison.warning.empty()) result.Add("warning", comparison.warning);
}

std::string ShortNameOf(const BaselineEvidence& against) {
  return against.label.empty() ? ShortCommit(against.baseline.commit) : "the old one";
}

void SayVerdict(const Wording& wording, const Comparison& comparison) {
  const MetricDescriptor& metric = *wording.evidence.metric;
  const Judgement& judgement = wording.judgement;
  const auto describe = [&](const Interval& ratio) {
    return DescribeChange(metric, comparison.old_side.amount, comparison.new_side.amount, ratio);
  };
  const double estimate = comparison.judgement.ratio.estimate;
  const std::string amount = describe(comparison.judgement.ratio);
  const std::string allowed = comparison.tolerance < 0 ? FormatChange(1 + comparison.tolerance)
                                                       : FormatShare(comparison.tolerance);
  const std::string old_name = DescribeBaseline(*judgement.against);
  const std::string brief = fmt::format("{} against {}", describe({estimate, estimate, estimate}),
                                        ShortNameOf(*judgement.against));
  const Change change = comparison.judgement.change;
  if (judgement.reason == Reason::kHidesLostThreads) {
    wording.Say(
        fmt::format("uses fewer cores than {}, and the machine is too busy to show what that costs",
                    old_name),
        "fewer cores, on a busy machine");
  } else if (judgement.reason == Reason::kLeftRunning) {
    wording.Say(fmt::format("leaves {} running, so not all of its work was timed",
                            Printable(comparison.new_side.left_running)),
                "it leaves a process running");
    wording.result.Add("fix", "Have the command wait for that process, or end it.");
  } else if (judgement.reason == Reason::kRateAgainstTime) {
    wording.Say(fmt::format("prints a higher rate than {}, {}, but runs for {} in place of {}",
                            old_name, amount, FormatSeconds(comparison.new_side.run_time.count()),
                            FormatSeconds(comparison.old_side.run_time.count())),
                brief + ", but it runs longer");
    wording.result.Add("fix", "If a lower figure is better, make its pattern a cost, not a rate.");
  } else if (judgement.reason == Reason::kDoubtfulGain) {
    wording.Say(
        fmt::format("takes less than {}, {} {}, but more than the code differs between them",
                    old_name, metric.name, amount),
        brief + ", not like for like");
  } else if (change == Change::kFirstCall) {
    const Interval& first = comparison.first_call_judgement.ratio;
    wording.Say(
        fmt::format("has a slower first call than {}: {}; it may take twice as long, or 1 ms more",
                    old_name, DescribeChange(first)),
        fmt::format("first call {} against {}", FormatChange(first.estimate),
                    ShortNameOf(*judgement.against)));
  } else if (change == Change::kUnknown) {
    wording.SayUndecided(fmt::format("{} against {}, with {} allowed", amount, old_name, allowed),
                         comparison.elapsed);
    wording.result.brief = fmt::format("{} against {}", amount, ShortNameOf(*judgement.against));
  } else if (IsWorse(change) && comparison.tolerance < 0) {
    wording.Say(fmt::format("{} than was accepted: {} {} against {}, where {} is needed",
                            metric.worse, metric.name, amount, old_name, allowed),
                brief + ", which was not accepted");
  } else if (IsWorse(change)) {
    wording.Say(fmt::format("{} than {}: {} {}; {} is allowed", metric.worse, old_name, metric.name,
                            amount, allowed),
                brief);
  } else if (change == Change::kImproved) {
    wording.Say(fmt::format("{} than {}: {} {}", metric.better, old_name, metric.name, amount),
                brief);
  } else if (IsLargeGain(comparison.judgement.ratio.estimate, comparison.tolerance)) {
    wording.Say(fmt::format("is at most {} worse than {}, and may be better: {} {}", allowed,
                            old_name, metric.name, amount),
                brief);
  } else {
    wording.Say(fmt::format("is within {} of {}: {} {}", allowed, old_name, metric.name, amount),
                brief);
  }
}

// A launch takes microseconds and varies from process to process, so a little growth is no news.
bool HostTimeHasGrown(const Comparison& comparison) {
  constexpr double kLeastRatio = 1.1;
  constexpr double kLeastSeconds = 1e-6;
  return comparison.host_judgement.ratio.low > kLeastRatio &&
         comparison.new_side.host_seconds - comparison.old_side.host_seconds > kLeastSeconds;
}

void AddHostTime(const Wording& wording, const Comparison& comparison) {
  Result& result = wording.result;
  const Observation& before = comparison.old_side;
  const Observation& after = comparison.new_side;
  if (before.host_tolerance && after.host_tolerance.value_or(INFINITY) > *before.host_tolerance) {
    result.loosened.push_back(after.host_tolerance
                                  ? fmt::format("the host's tolerance rose from {} to {}",
                                                FormatShare(*before.host_tolerance),
                                                FormatShare(*after.host_tolerance))
                                  : "the host's time is no longer checked against a tolerance");
  }
  if (comparison.host_pairs.empty()) {
    if (!after.host_tolerance || after.host_seconds <= 0) return;
    result.notices.emplace_back("the host's time was not judged, since the baseline gives none");
    return result.Add("host", result.notices.back());
  }
  result.figures.host_seconds = after.host_seconds;
  result.figures.baseline_host_seconds = before.host_seconds;
  const std::string times =
      fmt::format("{} a call; the baseline takes {}", FormatSeconds(after.host_seconds),
                  FormatSeconds(before.host_seconds));
  result.Add("host", times);

  const Judgement& judgement = wording.judgement;
  const Interval& ratio = comparison.host_judgement.ratio;
  const std::string brief = "host time " + FormatChange(ratio.estimate);
  const std::string allowed = FormatShare(after.host_tolerance.value_or(0));
  if (judgement.reason == Reason::kHostTime && judgement.measured == Verdict::kFail) {
    wording.Say(fmt::format("is slower on the host than {}: {}; {} is allowed",
                            DescribeBaseline(*judgement.against), DescribeChange(ratio), allowed),
                fmt::format("{} against {}", brief, ShortNameOf(*judgement.against)));
    wording.AddFinding(FindingId::kHostTime, likelihood::kProven,
                       "The host's work before and between its launches grew.",
                       "Look for a new allocation, copy or query in the call. With "
                       "HostOnly() in place of On(), a failure names the function.");
  } else if (judgement.reason == Reason::kHostTime) {
    wording.SayUndecided(fmt::format("{}, with {} allowed", brief, allowed), comparison.elapsed);
  } else if (HostTimeHasGrown(comparison)) {
    result.notices.push_back("the host takes " + times);
    result.brief += ", " + brief;
    if (after.host_tolerance) return;
    result.Add("note", fmt::format("The host's time grew by {}, which Stream() does not count. "
                                   "HostTolerance(share) makes that a failure.",
                                   DescribeChange(ratio)));
  }
}

void AddThrottling(const Wording& wording, const Comparison& comparison) {
  const Throttling& throttling = comparison.throttling;
  if (throttling.old_side + throttling.new_side == 0) return;
  wording.result.figures.throttled_turns = throttling.new_side;
  wording.result.figures.baseline_throttled_turns = throttling.old_side;
  wording.result.Add("turns", fmt::format("{} for each version; the GPU was throttled in {} of "
                                          "today's and {} of the baseline's; {} left out",
                                          throttling.turns, throttling.new_side,
                                          throttling.old_side, throttling.left_out));
  if (!throttling.IsOfNewSide() || !IsWorse(comparison.judgement.change)) return;
  wording.AddFinding(FindingId::kGpuThrottled, likelihood::kDominant,
                     "Today's code makes the GPU throttle, and the baseline's does not.",
                     "Look for what draws more power: other instructions or other data.");
}

void WordKernels(const Wording& wording, const KernelComparison& kernels) {
  constexpr std::size_t kMostNotes = 12;
  Result& result = wording.result;
  const BaselineEvidence& against = *wording.judgement.against;
  std::vector<KernelChange> notes = kernels.changes;
  for (const Finding& finding : FindingsOfRegressions(notes)) wording.AddFinding(Worded(finding));
  const auto regressions =
      static_cast<std::int64_t>(std::erase_if(notes, std::mem_fn(&KernelChange::IsRegression)));
  result.figures.regressions = static_cast<double>(regressions);
  const std::string others = notes.empty() ? "no change" : FormatCount(std::ssize(notes), "change");
  const std::string found = regressions > 0 ? FormatCount(regressions, "regression") : others;
  wording.Say(fmt::format("{} than at {}: {}", regressions > 0 ? "are worse" : "are no worse",
                          DescribeBaseline(against), found),
              fmt::format("{} against {}", found, ShortNameOf(against)));
  result.Add("method", fmt::format("the compiled code, against that of the baseline's {}",
                                   NameOf(wording.judgement.run->side.method)));
  const auto listed = [](const std::set<std::string>& names) {
    return Join({names.begin(), names.end()}, ", ");
  };
  if (kernels.old_compilers != kernels.new_compilers && !kernels.old_compilers.empty() &&
      !kernels.new_compilers.empty()) {
    result.Add("changed", fmt::format("the compiler was {}, is {}", listed(kernels.old_compilers),
                                      listed(kernels.new_compilers)));
  }
  if (!notes.empty()) result.Add("note", DescribeKernelChanges(notes, kMostNotes));
}

}  // namespace

void AddAmounts(Result& result, const MetricDescriptor& metric, double old_amount,
                double new_amount) {
  result.metric = metric.name;
  result.figures.Of(metric).today.value = metric.Shown(new_amount);
  result.figures.Of(metric).baseline = metric.Shown(old_amount);
}

bool WordMissingAmount(const Wording& wording, const Observation& old_side,
                       const Observation& new_side) {
  Result& result = wording.result;
  switch (wording.judgement.reason) {
    case Reason::kReportedError:
      wording.Say("reported an error", "reported an error");
      result.Add("cause", new_side.error->empty() ? "It gave no message." : *new_side.error);
      return true;
    case Reason::kUncountable:
      wording.Say("cannot be judged", "cannot be counted");
      result.Add("cause", fmt::format("Here {}.", *new_side.skip));
      return true;
    case Reason::kReportedSkip:
      wording.Say("was skipped: " + *new_side.skip, *new_side.skip);
      return true;
    case Reason::kUnsupported:
      wording.Say(fmt::format("reports the same error as {}: {}",
                              DescribeBaseline(*wording.judgement.against), *new_side.error),
                  *new_side.error);
      return true;
    case Reason::kDoesNothing:
      wording.Say(old_side.does_nothing ? "does nothing, in both the old and the new version"
                                        : "does nothing: its loop takes no time",
                  "does nothing");
      return true;
    case Reason::kOptimisedAway:
      wording.Say("takes no time at all, which is impossible", "does nothing");
      result.Add("cause", "Its work was optimised away, or it timed nothing.");
      result.Add("fix", "Pass its result to DoNotOptimize.");
      return true;
    case Reason::kOldGaveNothing: {
      std::string why = "its work was optimised away";
      if (old_side.skip) why = "it was skipped: " + *old_side.skip;
      if (old_side.error) why = "it reported an error: " + *old_side.error;
      wording.Say(fmt::format("has no baseline: at {}, {}",
                              DescribeBaseline(*wording.judgement.against), why),
                  "the old version gave no timing");
      return true;
    }
    case Reason::kOtherWork:
      WordOtherWork(wording, old_side, new_side);
      return true;
    default:
      return false;
  }
}

void WordComparison(const Wording& wording) {
  const Comparison& comparison = *wording.judgement.run->comparison;
  const Reason reason = wording.judgement.reason;
  if (WordMissingAmount(wording, comparison.old_side, comparison.new_side)) return;
  if (comparison.kernels) return WordKernels(wording, *comparison.kernels);
  if (reason == Reason::kOtherMeasurement) {
    const auto format = wording.evidence.metric->format;
    wording.Say(fmt::format("takes {} in the test but {} when run again in a fresh process, so the "
                            "comparison is not measuring the same work",
                            format(*comparison.amount_in_test), format(comparison.new_side.amount)),
                "its time differs in a fresh process");
    return wording.result.Add("fix",
                              "Create everything that the workload needs in the test's set-up, in "
                              "the same way in every process.");
  }
  if (comparison.pairs.empty()) {
    const char* lack = comparison.throttling.left_out > 0
                           ? "GPU throttling spoiled every sample of the comparison"
                           : "the time ran out before the first comparison";
    return wording.SayUndecided(
        fmt::format("{} against {}", lack, DescribeBaseline(*wording.judgement.against)),
        comparison.elapsed);
  }
  AddFigures(wording.result, comparison);
  AddMeasurement(wording, comparison);
  SayVerdict(wording, comparison);
  AddHostTime(wording, comparison);
  AddThrottling(wording, comparison);
}

void WordStoredNumbers(const Wording& wording) {
  Result& result = wording.result;
  const Judgement& judgement = wording.judgement;
  const auto& [before, today, same_work, ratio, limit, is_brief] = *judgement.against->stored;
  if (WordMissingAmount(wording, before, today)) return;
  const MetricDescriptor& metric = *wording.evidence.metric;
  const std::string change =
      DescribeChange(metric, before.amount, today.amount, {ratio, ratio, ratio});
  const std::string against = fmt::format("{} {} against the stored number of {}", metric.verb,
                                          change, DescribeBaseline(*judgement.against));
  const std::string brief = change + " against a stored number";
  if (judgement.measured != Verdict::kInconclusive) {
    wording.Say(fmt::format("{}; {} is allowed", against, FormatChange(metric.Shown(limit))),
                brief);
  } else if (judgement.is_not_replayed) {
    wording.Say("cannot be replayed, and " + against, "not replayed; " + brief);
  } else {
    wording.SayUndecided(brief, wording.evidence.measuring);
  }
  result.baseline->method = NameOf(Method::kStoredNumbers);
  result.figures.ratio.value = ratio;
  result.figures.ratio_limit = limit;
  AddAmounts(result, metric, before.amount, today.amount);
  result.Add("measured", fmt::format("{} {}; the record has {}", metric.format(today.amount),
                                     today.per, metric.format(before.amount)));
  result.Add("method",
             fmt::format("stored numbers only, because {}. A slowdown under {} is not seen.",
                         DescribeObstacle(judgement.run->side, wording.assertion.project.suite),
                         FormatShare(limit - 1)));
  if (judgement.measured != Verdict::kFail) return;
  wording.AddFinding(FindingId::kCodeChanged, likelihood::kPossible,
                     "Either the code or the machine got slower. To tell which, peakgate must be "
                     "able to run the baseline's binary.",
                     SeeChangesSince(ShortCommit(judgement.against->baseline.commit)));
}

void WordFiles(const Wording& wording) {
  Result& result = wording.result;
  const Judgement& judgement = wording.judgement;
  const FileComparison& files = *judgement.against->files;
  const std::string& old_name = judgement.against->label;
  if (WordMissingAmount(wording, files.old_side, files.new_side)) return;
  if (judgement.reason == Reason::kOtherLibrary) {
    wording.Say(
        fmt::format("is not compared with {}: their libraries time threads differently", old_name),
        "another library version");
    return result.Add("warning", files.warning + " Make both files with one version.");
  }
  const auto& [before, after, limit, can_pass] = files.chosen;
  const std::string change = FormatChange(after / before);
  wording.Say(
      fmt::format(
          "takes {} against the stored number in {}; noise and the tolerance allow up to {}",
          change, old_name, FormatChange(limit)),
      fmt::format("{}; fails above {}", change, FormatChange(limit)));
  result.figures.ratio.value = after / before;
  result.figures.ratio_limit = limit;
  AddAmounts(result, kTimeMetric, before, after);
  result.Add("measured", fmt::format("{} {}; the baseline takes {}", FormatSeconds(after),
                                     files.new_side.per, FormatSeconds(before)));
  result.Add("method", fmt::format("stored numbers only, from {} against {}",
                                   FormatCount(files.repetitions.second, "repetition"),
                                   files.repetitions.first));
  if (judgement.reason == Reason::kWaitsLonger) {
    const std::string both = fmt::format(
        "real time {}, CPU time {}", FormatChange(files.real.after / files.real.before), change);
    wording.Say(fmt::format("waits longer than in {}: {}", old_name, both), both);
    result.Add("warning",
               "Either its code now blocks, or the machine was busy. Compare the two programs, or "
               "call UseRealTime().");
  }
  if (judgement.measured != Verdict::kFail) return;
  wording.AddFinding(FindingId::kCodeChanged, likelihood::kPossible,
                     "Either the code or the machine got slower; stored numbers cannot show which.",
                     "Run the two programs in turns: as a suite or, for Google Benchmark, with "
                     "peakgate compare OLD NEW");
}

}  // namespace peakgate
