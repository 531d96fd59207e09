#include "gate/causes/both_sides.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/system/text.h"
#include "diagnosis/full_environment.h"
#include "diagnosis/rules.h"
#include "gate/causes/attempt.h"
#include "gate/causes/changed_kernels.h"
#include "gate/causes/costlier_functions.h"
#include "gate/causes/side_profile.h"
#include "gate/causes/thread_trials.h"
#include "gate/causes/work_counts.h"
#include "gate/finding_lines.h"
#include "gate/verdict.h"
#include "machine/gpu/survey.h"

namespace peakgate {
namespace {

constexpr Seconds kShortestTrace{0.1};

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
  if (!after.seen.program.empty()) new_use.unit = "a run";
  if (!after.seen.program.empty() && after.seen.per != "a run") {
    // A rate may leave out the set-up, which the profile holds. If the run has grown, its work is
    // fixed, and its own time shows what grew. Otherwise it runs for a fixed time.
    constexpr double kLeastGrowth = 1.01;
    if (new_use.seconds > kLeastGrowth * old_use.seconds) return {old_use, new_use};
    new_use.unit = "an item";
  }
  // The replay's times are far more exact, but are not of the mean where a few calls decide.
  if (code.judgement.change != Change::kStalls && after.seen.work.percentile == 0) {
    old_use.seconds = code.old_time.count();
    new_use.seconds = old_use.seconds * code.judgement.ratio.estimate;
  }
  return {old_use, new_use};
}

// Unless it is the `last` try, it adds nothing and returns false where much is left unexplained.
bool NameFunctions(Assertion& assertion, const std::pair<TimeUse, TimeUse>& uses,
                   const SourceChanges& changes, bool last, Symbols& symbols) {
  constexpr double kEnoughExplained = 0.7;
  const auto& [old_use, new_use] = uses;
  const std::vector<Gain> gains = FindGains(old_use, new_use, symbols);
  double explained = 0;
  for (const Gain& gain : gains) explained += gain.new_seconds - gain.old_seconds;
  if (!last &&
      (gains.empty() || explained < kEnoughExplained * (new_use.seconds - old_use.seconds)))
    return false;
  for (const Gain& gain : gains) {
    assertion.evidence.added_by_function[gain.function] = 1 - gain.old_seconds / gain.new_seconds;
  }
  AddFindings(assertion.result, FindSlowerFunctions(gains, old_use, new_use, changes));
  return true;
}

void NoteBusyFiles(Assertion& assertion, const SideProfile& today, const Comparison& comparison) {
  constexpr double kLeastShare = 0.3;
  for (const auto& [file, share] : SharesByFile(today.hotspots)) {
    if (share >= kLeastShare)
      assertion.evidence.added_by_file[file] = 1 - 1 / comparison.judgement.ratio.estimate;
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

Findings FindWhatIsNew(Assertion& assertion, Facts old_facts, Facts facts, Seconds call,
                       const Budget& budget) {
  if (assertion.gpu) {
    facts.gpus = old_facts.gpus = *assertion.gpu;
  } else if (!assertion.project.suite.command.empty() && LoadsGpuRuntime(facts)) {
    facts.gpus = old_facts.gpus = SurveyGpus();  // for code that does not fit them
  }
  if (!assertion.gpu && (facts.workload->busy_threads > old_facts.workload->busy_threads ||
                         facts.workload->threads > old_facts.workload->threads)) {
    Attempt(assertion.result, "A trial run with fewer threads gave no result",
            [&] { RunThreadTrials(*assertion.subject, call, budget, facts); });
  }
  return RelevantToReplay(Diagnose(facts), facts, Diagnose(old_facts), old_facts);
}

// Profiles one side after the other, and returns whether it has traces of them.
bool ProfileBothSides(Assertion& assertion, const Side& old_side, const Comparison& comparison,
                      const std::optional<CodeSlowdown>& code, const SourceChanges& changes,
                      const Budget& budget) {
  Result& result = assertion.result;
  const Side today = assertion.subject->Today();
  const Seconds duration = std::min(kShortestTrace, budget.Left() / 12);
  const Seconds call(comparison.new_side.amount);
  Symbols symbols;
  const SideProfile before =
      ProfileSide(assertion, old_side, duration, Seconds(comparison.old_side.amount), symbols);
  const SideProfile after = ProfileSide(assertion, today, duration, call, symbols);
  NoteBusyFiles(assertion, after, comparison);
  // On a stream, the time that is judged is the device's alone.
  if (code && before.trace && after.trace && !after.seen.work.on_stream) {
    Attempt(result, "The slower functions could not be identified", [&] {
      const SideProfile alike = code->old_side ? ProfileSide(assertion, *code->old_side, duration,
                                                             code->old_time, symbols)
                                               : before;
      // Most slowdowns lie in one function, which the short traces show.
      const Seconds longer = LongestTraceFor(*code, budget);
      if (NameFunctions(assertion, TimeUsesOf(alike, after, *code), changes, longer <= duration,
                        symbols))
        return;
      const SideProfile long_before = ProfileSide(assertion, code->old_side.value_or(old_side),
                                                  longer, code->old_time, symbols);
      const SideProfile long_after = ProfileSide(assertion, today, longer, call, symbols);
      NameFunctions(assertion, TimeUsesOf(long_before, long_after, *code), changes, /*last=*/true,
                    symbols);
    });
  }
  Attempt(result, "The two builds could not be compared", [&] {
    const Facts old_facts = FactsOfSide(assertion, old_side, before);
    const Facts facts = FactsOfSide(assertion, today, after);
    if (!after.seen.program.empty()) {
      assertion.evidence.loaded_changes =
          Differences(EnvironmentOf(before, old_facts), EnvironmentOf(after, facts));
    }
    Findings findings = FindWhatIsNew(assertion, old_facts, facts, call, budget);
    // The kernels have shown -G or a lost architecture already, by name.
    std::erase_if(findings, [&](const Finding& finding) {
      return assertion.gpu && HasFinding(result, finding.id);
    });
    AddFindings(result, findings);
  });
  return after.trace.has_value();
}

}  // namespace

Findings FindChangedBehaviour(const Comparison& comparison) {
  const Observation& before = comparison.old_side;
  const Observation& after = comparison.new_side;
  if (HasLostCores(after.use.cores, before.use.cores)) {
    return {{.id = FindingId::kLostThreads,
             .likelihood = kBlameLikelihood,
             .evidence = fmt::format("It uses {}; the baseline uses {}.",
                                     FormatCount(after.use.cores, "core"), before.use.cores),
             .fix = "Look for a lost -fopenmp, a new lock, or a lower thread count."}};
  }
  const double added = (after.asleep - before.asleep).count();
  if (added <= 0 || added <= 0.5 * (after.amount - before.amount)) return {};
  return {{.id = FindingId::kCodeChanged,
           .likelihood = likelihood::kLikely,
           .evidence = fmt::format("Each iteration spends {} longer asleep or blocked.",
                                   FormatSeconds(added)),
           .fix = "Look for a new sleep, lock or I/O call."}};
}

Finding CodeChanged(const std::string& evidence, const std::string& commit) {
  return {.id = FindingId::kCodeChanged,
          .evidence = evidence,
          .fix = commit.empty() ? "" : "See what changed: git diff " + commit};
}

void BlameTodaysBuild(Assertion& assertion, const Side& old_side, const Comparison& comparison,
                      const std::optional<CodeSlowdown>& code, const SourceChanges& changes,
                      const Budget& budget) {
  Result& result = assertion.result;
  const std::ptrdiff_t known = std::ssize(result.findings);
  if (assertion.subject->metric().exact) {
    Findings findings;
    Attempt(result, "The old and new versions could not be profiled",
            [&] { findings = FindCostlierFunctions(assertion, &old_side, changes); });
    if (findings.empty())
      findings = {CodeChanged("A change in the code or its build caused this.", changes.commit)};
    return AddFindings(result, findings);
  }
  AddFindings(result, FindChangedBehaviour(comparison));
  std::optional<Findings> kernels;
  if (code && assertion.gpu) {
    Attempt(result, "The old and new GPU kernels could not be compared",
            [&] { kernels = FindChangedKernels(assertion, old_side, comparison); });
    AddFindings(result, kernels.value_or(Findings()));
  }
  bool traced = false;
  Attempt(result, "The old and new versions could not be profiled", [&] {
    traced = ProfileBothSides(assertion, old_side, comparison, code, changes, budget);
  });
  Attempt(result, "The instructions and allocations of the two versions could not be counted", [&] {
    const auto [before, after] = assertion.subject->CountWork(old_side, budget);
    const std::string work = DescribeWork(before, after, comparison.judgement.ratio.estimate);
    if (!work.empty()) result.Add("work", work);
  });
  if (!code || std::any_of(result.findings.begin() + known, result.findings.end(),
                           [](const ResultFinding& finding) { return finding.serious; })) {
    return;
  }
  if (!assertion.evidence.loaded_changes.empty() && changes.commit.empty()) {
    return AddFindings(
        result,
        {{.id = FindingId::kEnvironmentChanged,
          .evidence =
              "Its libraries or variables differ, as listed below, and no function stands out."}});
  }
  const char* evidence =
      "A change in the code or its build caused this, not the machine: the old and new versions "
      "ran here in the same minute.";
  if (traced) {
    evidence =
        assertion.gpu
            ? "A change in the code or its build caused this. No CPU function stands out, so look "
              "at the work on the GPU."
            : "A change in the code or its build caused this, but no single function stands out.";
  }
  if (kernels) {
    evidence =
        "A change in the code or its build caused this, though none of the project's kernels "
        "changed. Look at the sizes, copies and library calls in the host code.";
  }
  AddFindings(result, {CodeChanged(evidence, changes.commit)});
}

}  // namespace peakgate
