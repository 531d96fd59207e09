#include "causes/both_sides.h"

#include <algorithm>
#include "causes/attempt.h"
#include "causes/changed_kernels.h"
#include "causes/changed_packages.h"
#include "causes/costlier_functions.h"
#include "causes/merged_stacks.h"
#include "causes/side_profile.h"
#include "causes/thread_trials.h"
#include "diagnosis/full_environment.h"
#include "diagnosis/profiling/python_owners.h"
#include "diagnosis/relevance.h"
#include "diagnosis/rules.h"
#include "gate/decide.h"
#include "gate/pairs.h"
#include "machine/gpu/survey.h"

namespace peakgate {
namespace {

constexpr Seconds kShortestTrace{0.1};

// The mean over the processes has grown, and within each the calls are even.
bool HasSlowProcesses(const Comparison& comparison) {
  return comparison.judgement.change == Change::kStalls &&
         !MayStall(comparison.pairs, comparison.tolerance);
}

// The error of a share falls with the root of the samples, so half the slowdown takes four times as
// long to find.
Seconds LongestTraceFor(const CodeSlowdown& code, const Budget& budget) {
  const double gain = std::max(code.judgement.ratio.estimate - 1, 0.01);
  return std::min(Seconds(std::min(0.008 / (gain * gain), 2.5)), budget.Left() / 12);
}

std::pair<TimeUse, TimeUse> TimeUsesOf(const SideProfile& before, const SideProfile& after,
                                       const CodeSlowdown& code) {
  TimeUse old_use{before.hotspots, before.trace.value().samples, before.trace->seconds};
  TimeUse new_use{after.hotspots, after.trace.value().samples, after.trace->seconds};
  MatchPythonOwners(old_use.hotspots, new_use.hotspots);
  const bool is_of_runs = !after.seen.program.empty() && after.seen.per != "a call";
  if (is_of_runs) new_use.unit = "a run";
  if (is_of_runs && after.seen.per != "a run") {
    // A rate may leave out the set-up, which the profile holds. If the run has grown, its work is
    // fixed, and its own time shows what grew. Otherwise it runs for a fixed time, or its
    // figure is no time.
    constexpr double kLeastGrowth = 1.01;
    if (new_use.seconds > kLeastGrowth * old_use.seconds || after.seen.holds_other_rows ||
        after.seen.is_other_cost)
      return {old_use, new_use};
    new_use.unit = "an item";
  }
  // The replay's times are far more exact, but are not of the mean where a few calls decide.
  if (code.judgement.change != Change::kStalls && after.seen.work.percentile == 0) {
    old_use.seconds = code.old_time.count();
    new_use.seconds = old_use.seconds * code.ratio_as_built.value_or(code.judgement.ratio.estimate);
  }
  // The same for both, since its noise would be taken for a gain.
  const double untimed = before.seen.paused.count();
  old_use.seconds += untimed;
  new_use.seconds += untimed;
  return {old_use, new_use};
}

// The profiles are of the programs as they were built, and hold what a move has cost or saved.
std::vector<Gain> GainsOverLayouts(const TimeUse& old_use, TimeUse& new_use,
                                   const CodeSlowdown& code, Symbols& symbols) {
  const auto new_seconds = [&](double ratio) {
    return old_use.seconds + (ratio - 1) * code.old_time.count();
  };
  const double luck = std::max(new_seconds(code.judgement.ratio.estimate) / new_use.seconds, 1.0);
  const double cost = std::max(new_use.seconds - new_seconds(code.judgement.ratio.high), 0.0);
  new_use.seconds *= luck;
  std::vector<Gain> gains = FindGains(old_use, new_use, symbols);
  if (luck > 1) KeepLuckToMoves(luck, gains);
  if (cost > 0) DiscountMoves(cost, gains);
  new_use.seconds = new_use.seconds / luck - cost;
  return gains;
}

// Unless it is the `last` try, it adds nothing and returns false where much is left unexplained.
bool NameFunctions(Explanation& explanation, std::pair<TimeUse, TimeUse> uses,
                   const CodeSlowdown& code, const SourceChanges& changes, bool last,
                   Symbols& symbols) {
  constexpr double kEnoughExplained = 0.7;
  auto& [old_use, new_use] = uses;
  std::vector<Gain> gains = code.ratio_as_built ? GainsOverLayouts(old_use, new_use, code, symbols)
                                                : FindGains(old_use, new_use, symbols);
  double explained = 0;
  for (const Gain& gain : gains) explained += gain.new_seconds - gain.old_seconds;
  if (!last &&
      (gains.empty() || explained < kEnoughExplained * (new_use.seconds - old_use.seconds)))
    return false;
  for (const Gain& gain : gains) {
    explanation.added_by_function[gain.function] = 1 - gain.old_seconds / gain.new_seconds;
  }
  explanation.Add(FindSlowerFunctions(gains, old_use, new_use, !code.ratio_as_built, changes));
  return true;
}

void NoteBusyFiles(Explanation& explanation, const SideProfile& today,
                   const Comparison& comparison) {
  constexpr double kLeastShare = 0.3;
  for (const auto& [file, share] : SharesByFile(today.hotspots)) {
    if (share >= kLeastShare)
      explanation.added_by_file[file] = 1 - 1 / comparison.judgement.ratio.estimate;
  }
}

// As a command's processes had it.
Environment EnvironmentOf(const SideProfile& profile, const Facts& facts) {
  std::vector<fs::path> libraries;
  for (const ModuleFacts& module : facts.program.modules) {
    if (module.origin != Origin::kOwn && !module.is_program) libraries.push_back(module.path);
  }
  Environment environment = DescribeEnvironment({}, libraries, facts.variables);
  if (!profile.seen.program.empty()) CompleteEnvironment(facts, environment);
  return environment;
}

bool LoadsGpuRuntime(const Facts& facts) {
  return std::any_of(facts.program.modules.begin(), facts.program.modules.end(),
                     [](const ModuleFacts& module) { return module.gpu_runtime.has_value(); });
}

Findings FindWhatIsNew(const Assertion& assertion, Explanation& explanation, Facts old_facts,
                       Facts facts, Seconds call, const Budget& budget) {
  if (assertion.gpu) {
    facts.gpus = old_facts.gpus = *assertion.gpu;
  } else if (IsCommandLine(assertion.project.suite) && LoadsGpuRuntime(facts)) {
    facts.gpus = old_facts.gpus = SurveyGpus();  // for code that does not fit them
  }
  if (!assertion.gpu && (facts.workload->busy_threads > old_facts.workload->busy_threads ||
                         facts.workload->threads > old_facts.workload->threads)) {
    Attempt(explanation, SearchStep::kThreads,
            [&] { RunThreadTrials(*assertion.subject, call, budget, facts); });
  }
  return RelevantToReplay(Diagnose(facts), facts, Diagnose(old_facts), old_facts);
}

// Where only some processes are slow, it takes one of those.
SideProfile ProfileToday(const Assertion& assertion, const Comparison& comparison, Seconds duration,
                         const Budget& budget, Symbols& symbols) {
  const auto profile = [&] {
    return ProfileSide(assertion, assertion.subject->Today(), duration,
                       Seconds(comparison.new_side.amount), symbols);
  };
  const Stopwatch stopwatch(RealClock());
  SideProfile slowest = profile();
  if (!HasSlowProcesses(comparison) || !slowest.trace) return slowest;
  const Seconds cost = stopwatch.Elapsed();
  double fastest = slowest.trace->seconds;
  for (std::size_t i = 1; i < kFreshProcesses && 4 * cost < budget.Left(); ++i) {
    SideProfile next = profile();
    const double seconds = next.trace.value().seconds;
    fastest = std::min(fastest, seconds);
    if (seconds > slowest.trace.value().seconds) slowest = std::move(next);
    if (slowest.trace.value().seconds >
        fastest * std::max(comparison.judgement.ratio.estimate, 1.2))
      break;
  }
  return slowest;
}

// Profiles one side after the other, and returns whether it has traces of them.
bool ProfileBothSides(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                      const Comparison& comparison, const std::optional<CodeSlowdown>& code,
                      const SourceChanges& changes, const Budget& budget) {
  const Side today = assertion.subject->Today();
  // A rare stall must fall into it several times.
  const int stretch =
      comparison.judgement.change == Change::kStalls && !HasSlowProcesses(comparison) ? 5 : 1;
  const Seconds duration = std::min(stretch * kShortestTrace, budget.Left() / 12);
  const Seconds call(comparison.new_side.amount);
  Symbols symbols;
  const SideProfile before =
      ProfileSide(assertion, old_side, duration, Seconds(comparison.old_side.amount), symbols);
  const SideProfile after = ProfileToday(assertion, comparison, duration, budget, symbols);
  NoteBusyFiles(explanation, after, comparison);
  std::optional<std::pair<TimeUse, TimeUse>> uses;
  // On a stream, the time that is judged is the device's alone.
  const bool is_profiled = before.trace && after.trace && !after.seen.work.on_stream;
  if (code && is_profiled) {
    Attempt(explanation, SearchStep::kFunctions, [&] {
      const SideProfile alike = code->old_side ? ProfileSide(assertion, *code->old_side, duration,
                                                             code->old_time, symbols)
                                               : before;
      // Most slowdowns lie in one function, which the short traces show.
      const Seconds longer = LongestTraceFor(*code, budget);
      if (NameFunctions(explanation, uses.emplace(TimeUsesOf(alike, after, *code)), *code, changes,
                        longer <= duration, symbols))
        return;
      const SideProfile long_before = ProfileSide(assertion, code->old_side.value_or(old_side),
                                                  longer, code->old_time, symbols);
      const SideProfile long_after = ProfileToday(assertion, comparison, longer, budget, symbols);
      NameFunctions(explanation, uses.emplace(TimeUsesOf(long_before, long_after, *code)), *code,
                    changes,
                    /*last=*/true, symbols);
    });
  }
  if (is_profiled) {
    Attempt(explanation, SearchStep::kFunctions, [&] {
      // Of the whole slowdown, where `uses` holds only the code's part.
      const auto [old_use, new_use] =
          uses && !code->old_side ? *uses : TimeUsesOf(before, after, SlowdownOf(comparison));
      explanation.call_tree = MergeStacks(old_use, new_use, kTimeMetric, changes.root, symbols);
    });
  }
  Attempt(explanation, SearchStep::kBuilds, [&] {
    const Facts old_facts = FactsOfSide(assertion, old_side, before);
    const Facts facts = FactsOfSide(assertion, today, after);
    if (!after.seen.program.empty()) {
      explanation.loaded_changes =
          Differences(EnvironmentOf(before, old_facts), EnvironmentOf(after, facts));
    }
    Findings findings = FindWhatIsNew(assertion, explanation, old_facts, facts, call, budget);
    // The kernels have shown -G or a lost architecture already, by name.
    std::erase_if(findings, [&](const Finding& finding) {
      return assertion.gpu &&
             std::any_of(explanation.findings.begin(), explanation.findings.end(),
                         [&](const Finding& known) { return known.id == finding.id; });
    });
    explanation.Add(findings);
  });
  Attempt(explanation, SearchStep::kEnvironment,
          [&] { BlamePackages(assertion, old_side, comparison, uses, changes, explanation); });
  return after.trace.has_value();
}

void BlameFirstCall(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                    const SourceChanges& changes) {
  Symbols symbols;
  const auto use_of = [&](const Side& side) {
    const SideProfile profile = ProfileOf(
        assertion, side, assertion.subject->TraceFirstCall(side, kShortestTrace), symbols);
    return TimeUse{profile.hotspots, profile.trace.value().samples, profile.trace->seconds,
                   "the first call"};
  };
  const TimeUse old_use = use_of(old_side);
  const TimeUse new_use = use_of(assertion.subject->Today());
  NameFunctions(explanation, {old_use, new_use}, {}, changes, /*last=*/true, symbols);
  explanation.call_tree = MergeStacks(old_use, new_use, kTimeMetric, changes.root, symbols);
}

Finding CodeChanged(cause::ChangedCode::Search search, const std::string& commit) {
  return {.id = FindingId::kCodeChanged, .cause = cause::ChangedCode{search, commit}};
}

}  // namespace

CodeSlowdown SlowdownOf(const Comparison& comparison) {
  CodeSlowdown code{comparison.judgement, Seconds(comparison.old_side.amount)};
  if (comparison.layouts && comparison.layouts->count > 0)
    code.ratio_as_built = comparison.layouts->as_built;
  return code;
}

Findings FindChangedBehaviour(const Comparison& comparison) {
  const Observation& before = comparison.old_side;
  const Observation& after = comparison.new_side;
  if (HasLostCores(after.use.cores, before.use.cores)) {
    return {{.id = FindingId::kLostThreads,
             .likelihood = kBlameLikelihood,
             .cause = cause::LostCores{before.use.cores, after.use.cores}}};
  }
  const double added = (after.asleep - before.asleep).count();
  if (added <= 0 || added <= 0.5 * (after.amount - before.amount)) return {};
  return {{.id = FindingId::kCodeChanged,
           .likelihood = likelihood::kLikely,
           .cause = cause::AddedSleep{added}}};
}

void BlameTodaysBuild(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                      const Comparison& comparison, const std::optional<CodeSlowdown>& code,
                      const SourceChanges& changes, const Budget& budget) {
  using Search = cause::ChangedCode::Search;
  const std::ptrdiff_t known = std::ssize(explanation.findings);
  if (assertion.subject->metric().exact) {
    Attempt(explanation, SearchStep::kProfiles,
            [&] { BlameCostlierFunctions(assertion, &old_side, changes, explanation); });
    if (std::ssize(explanation.findings) == known)
      explanation.Add({CodeChanged(Search::kCounts, changes.commit)});
    return;
  }
  if (comparison.judgement.change == Change::kFirstCall) {
    Attempt(explanation, SearchStep::kProfiles,
            [&] { BlameFirstCall(assertion, explanation, old_side, changes); });
    if (std::ssize(explanation.findings) == known)
      explanation.Add({CodeChanged(Search::kNoProfile, changes.commit)});
    return;
  }
  explanation.Add(FindChangedBehaviour(comparison));
  std::optional<Findings> kernels;
  if (code && assertion.gpu) {
    Attempt(explanation, SearchStep::kKernels,
            [&] { kernels = FindChangedKernels(assertion, old_side, comparison); });
    explanation.Add(kernels.value_or(Findings()));
  }
  bool traced = false;
  Attempt(explanation, SearchStep::kProfiles, [&] {
    traced = ProfileBothSides(assertion, explanation, old_side, comparison, code, changes, budget);
  });
  Attempt(explanation, SearchStep::kCounts, [&] {
    const auto [before, after] = assertion.subject->CountWork(old_side, budget);
    explanation.work = {before, after, comparison.judgement.ratio.estimate};
    // The few calls that were counted may hold no stall. A command's counts are of whole runs.
    if (HasStalls(comparison) && !IsCommandLine(assertion.project.suite) &&
        !explanation.work.HasRisen())
      explanation.work = {};
  });
  if (!code ||
      std::any_of(explanation.findings.begin() + known, explanation.findings.end(),
                  [](const Finding& finding) { return finding.severity == Severity::kSerious; })) {
    return;
  }
  if (!explanation.loaded_changes.empty() && changes.commit.empty()) {
    return explanation.Add(
        {{.id = FindingId::kEnvironmentChanged,
          .cause = cause::ChangedEnvironment{cause::ChangedEnvironment::Part::kNothingElseFound}}});
  }
  Search search = assertion.gpu ? Search::kProfileOfHost : Search::kProfile;
  if (!traced) search = Search::kNoProfile;
  explanation.Add({CodeChanged(kernels ? Search::kKernels : search, changes.commit)});
}

}  // namespace peakgate
