#include <fmt/format.h>
#include <algorithm>
#include <optional>
#include <vector>
#include "core/system/text.h"
#include "elf/libraries.h"
#include "gate/causes/attempt.h"
#include "gate/causes/both_sides.h"
#include "gate/causes/known_causes.h"
#include "gate/finding_lines.h"
#include "gate/pairs.h"
#include "gate/regression/changes.h"

namespace peakgate {
namespace {

// What the old side was given back, and so can be the cause of a difference between the sides.
bool WasReplayed(const Regression& regression, const Difference& change) {
  using Kind = Difference::Kind;
  const bool libraries = regression.old_side.method == Method::kSnapshot &&
                         KeepsThirdPartyLibraries(regression.assertion.project.suite);
  const bool variables = HasOwnRecord(regression);
  if (change.kind == Kind::kBlas) return libraries && variables;
  return (change.kind == Kind::kLibrary && libraries) ||
         (change.kind == Kind::kVariable && variables);
}

Finding EnvironmentChanged(const std::string& sentence, const std::vector<Difference>& changes,
                           double weight) {
  std::vector<std::string> settings;
  bool has_library = false;
  for (const Difference& change : changes) {
    has_library |= change.kind == Difference::Kind::kLibrary;
    if (change.kind != Difference::Kind::kVariable) continue;
    settings.push_back(change.before == "unset"
                           ? "unset " + change.what
                           : fmt::format("export {}={}", change.what, ShellQuote(change.before)));
  }
  std::vector<std::string> fixes;
  if (has_library) fixes.emplace_back("Go back to the libraries that were recorded.");
  if (!settings.empty()) fixes.push_back(Join(settings, "; "));
  return {.id = FindingId::kEnvironmentChanged,
          .likelihood = weight,
          .evidence = fmt::format("{}\n{}", sentence, DescribeChanges(changes)),
          .fix = Join(fixes, "\n")};
}

// Runs the old side with today's libraries and variables. Returns the slowdown that is left.
std::optional<CodeSlowdown> SplitOffEnvironment(const Regression& regression, Side old_side,
                                                const CodeSlowdown& whole,
                                                const std::vector<Difference>& replayed,
                                                const Budget& budget) {
  Assertion& assertion = regression.assertion;
  Result& result = assertion.result;
  const double tolerance = regression.terms.tolerance;
  const Side today = assertion.subject->Today();
  Comparison rest;
  Attempt(result, "The baseline could not be run in today's environment", [&] {
    old_side.command = CommandFor(*old_side.old_program, assertion.project.suite, today.command,
                                  Libraries::kTodays, AllOf(assertion.inspect().libraries));
    rest = CompareSides(*assertion.subject, old_side, today, tolerance,
                        Budget(RealClock(), budget.Left() * 0.8),
                        PairOptionsFor(regression.baseline.record));
  });
  const Change change = rest.judgement.change;
  if (change == Change::kWithinTolerance || change == Change::kImproved) {
    AddFindings(result, {EnvironmentChanged(
                            "A library or a variable caused this, not your code: with today's "
                            "libraries and variables, the baseline is just as slow.",
                            replayed, kBlameLikelihood)});
    return std::nullopt;
  }
  if (change == Change::kUnknown) {
    AddFindings(result, {EnvironmentChanged("Either your code or a changed library or variable "
                                            "caused this; the measurement could not tell which.",
                                            replayed, likelihood::kPossible)});
    return whole;
  }
  result.Add(
      "code",
      fmt::format("{} from your code alone, when both versions use today's libraries and variables",
                  DescribeChange(rest.judgement.ratio)));
  if (rest.judgement.ratio.high < whole.judgement.ratio.low / (1 + tolerance)) {
    const double own = whole.judgement.ratio.estimate / rest.judgement.ratio.estimate;
    AddFindings(
        result,
        {EnvironmentChanged(
            fmt::format("The changed libraries or variables alone add {}.", FormatShare(own - 1)),
            replayed,
            own > rest.judgement.ratio.estimate ? kBlameLikelihood : likelihood::kLikely)});
  }
  return CodeSlowdown{rest.judgement, Seconds(rest.old_side.amount), old_side};
}

// The subject's processes are held to it too.
Budget StartBudgetForBlame(const Regression& regression) {
  const Assertion& assertion = regression.assertion;
  const Budget budget =
      StartBudgetForCauses(assertion.project.settings, 2 * regression.budget.Elapsed());
  assertion.subject->LimitTo([budget] { return budget.Left(); });
  return budget;
}

void BlameReplay(const Regression& regression, const Side& old_side, const Comparison& comparison) {
  const std::vector<Difference> all = ChangesSinceRecord(regression);
  std::vector<Difference> changes = all;
  std::vector<Difference> replayed = changes;
  std::erase_if(replayed, [&](const Difference& one) { return !WasReplayed(regression, one); });
  std::optional<CodeSlowdown> code =
      CodeSlowdown{comparison.judgement, Seconds(comparison.old_side.amount)};
  if (!replayed.empty()) {
    code =
        SplitOffEnvironment(regression, old_side, *code, replayed, StartBudgetForBlame(regression));
  }
  if (!regression.assertion.result.findings.empty()) {  // it lists them
    std::erase_if(changes, [&](const Difference& one) { return WasReplayed(regression, one); });
  }
  const Project& project = regression.assertion.project;
  const SourceChanges sources{ShortCommit(regression.baseline.commit),
                              project.repository ? project.repository->Root() : fs::path(),
                              ShowChanges(regression.assertion, regression.baseline, changes)};
  BlameTodaysBuild(regression.assertion, old_side, comparison, code, sources,
                   StartBudgetForBlame(regression));
  // Such as a variable that a script sets.
  std::vector<Difference> unlisted = regression.assertion.evidence.loaded_changes;
  std::erase_if(unlisted, [&](const Difference& one) {
    return std::any_of(all.begin(), all.end(),
                       [&](const Difference& other) { return other.what == one.what; });
  });
  if (!unlisted.empty()) regression.assertion.result.Add("changed", DescribeChanges(unlisted));
}

}  // namespace

void LayBlame(const Regression& regression, const Side& old_side, const Comparison& comparison) {
  Assertion& assertion = regression.assertion;
  const std::string& commit = regression.baseline.commit;
  const Stopwatch stopwatch(RealClock());
  bool is_known = false;
  Attempt(assertion.result, "Checking for a cause shared with earlier failures stopped", [&] {
    StartBudgetForBlame(regression);
    is_known = AddKnownCause(assertion, comparison, commit);
  });
  if (!is_known) {
    Attempt(assertion.result, "The search for causes stopped", [&] {
      BlameReplay(regression, old_side, comparison);
      ShareCause(assertion, commit);
    });
  }
  assertion.subject->LimitTo({});
  assertion.result.figures["cause_seconds"] = stopwatch.Elapsed().count();
}

void BlameStoredNumbers(const Regression& regression) {
  Assertion& assertion = regression.assertion;
  AddFindings(assertion.result,
              {CodeChanged("Either the code or the machine got slower. To tell which, peakgate "
                           "must be able to run the baseline's binary.",
                           ShortCommit(regression.baseline.commit))});
  Attempt(assertion.result, "The environment could not be compared", [&] {
    assertion.evidence.changes = ChangesSinceRecord(regression);
    ShowChanges(regression.assertion, regression.baseline, assertion.evidence.changes);
  });
}

}  // namespace peakgate
