#include "gate/regression/kernel_check.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/kernels/kernel_changes.h"
#include "diagnosis/kernels/kernel_files.h"
#include "diagnosis/kernels/kernel_pairs.h"
#include "gate/finding_lines.h"
#include "gate/regression/baseline_lines.h"
#include "gate/regression/changes.h"

namespace peakgate {
namespace {

int CountKernels(const KernelList& list) { return static_cast<int>(MatchKernels({}, list).size()); }

// Whether they are the baseline's. To record is also how one gets past a baseline that is broken.
bool AreUnchanged(const Assertion& assertion, const Baseline& before, const KernelList& today) try {
  const OldSide old_side = ChooseOldSide(assertion.project, before, assertion.progress);
  return old_side.program &&
         CompareKernels(ReadKernels({old_side.program->suite.executable}), today).empty();
} catch (const Error&) {
  return false;
}

void RecordKernels(Assertion& assertion, const KernelList& today) {
  const int count = CountKernels(today);
  End(assertion.result, Verdict::kPass, fmt::format("were read: {}", count), "");
  if (assertion.recording->new_only && FindRecorded(assertion.project, assertion.result.key))
    return;
  const std::optional<Baseline> before = BaselineBefore(assertion);
  int changes = std::max(before && before->record ? before->record->figures.changes : 0, 1);
  if (before && before->distance != 0 && !AreUnchanged(assertion, *before, today)) ++changes;
  assertion.recorded = {{.processes = 1, .cores = 1, .changes = changes, .kernels = count}};
}

void EndByKernelChanges(Assertion& assertion, const Baseline& baseline, const KernelList& before,
                        const KernelList& today) {
  constexpr std::size_t kMostNotes = 12;
  Result& result = assertion.result;
  std::vector<KernelChange> notes = CompareKernels(before, today);
  AddFindings(result, FindingsOfRegressions(notes));
  const auto regressions = static_cast<std::int64_t>(
      std::erase_if(notes, [](const KernelChange& change) { return change.IsRegression(); }));
  result.figures["regressions"] = static_cast<double>(regressions);
  const std::string others = notes.empty() ? "no change" : FormatCount(std::ssize(notes), "change");
  const std::string found = regressions > 0 ? FormatCount(regressions, "regression") : others;
  End(result, regressions > 0 ? Verdict::kFail : Verdict::kPass,
      fmt::format("{} than at {}: {}", regressions > 0 ? "are worse" : "are no worse",
                  DescribeCommit(baseline), found),
      fmt::format("{} against {}", found, ShortCommit(baseline.commit)));
  result.Add("method", fmt::format("the compiled code, against that of the baseline's {}",
                                   result.baseline->method));
  const auto listed = [](const std::set<std::string>& names) {
    return Join({names.begin(), names.end()}, ", ");
  };
  if (before.compilers != today.compilers && !before.compilers.empty() &&
      !today.compilers.empty()) {
    result.Add("changed", fmt::format("the compiler was {}, is {}", listed(before.compilers),
                                      listed(today.compilers)));
  }
  if (regressions > 0) {
    ShowChanges(assertion, baseline, {});
    result.Add("fix", "Undo the change, or accept it: " + AcceptCommand(assertion));
  }
  if (!notes.empty()) result.Add("note", DescribeKernelChanges(notes, kMostNotes));
}

void JudgeKernelsAgainst(Assertion& assertion, const Baseline& baseline, const KernelList& today) {
  Result& result = assertion.result;
  const OldSide old_side = ChooseOldSide(assertion.project, baseline, assertion.progress);
  result.baseline = ResultBaselineOf(baseline);
  if (old_side.program && old_side.why_not_comparable.empty()) {
    result.baseline->method = NameOf(old_side.method);
    EndByKernelChanges(assertion, baseline, ReadKernels({old_side.program->suite.executable}),
                       today);
  } else {
    const bool is_comparable = old_side.why_not_comparable.empty();
    if (is_comparable && assertion.project.settings.replay) {
      result.why_not_replayed = old_side.why_stored;
    }
    End(result, Verdict::kNoBaseline,
        fmt::format("cannot be compared with {}: {}", DescribeCommit(baseline),
                    is_comparable ? old_side.why_stored : old_side.why_not_comparable),
        "nothing to compare with");
  }
  AddBaselineNotes(assertion, baseline, old_side);
}

}  // namespace

void JudgeKernels(Assertion& assertion) {
  Result& result = assertion.result;
  const KernelList today = RequireKernels(assertion.project.suite.executable);
  if (assertion.recording) return RecordKernels(assertion, today);
  const int count = CountKernels(today);
  result.figures["kernels"] = count;
  const Lookup lookup = FindBaseline(assertion.project, result.key);
  if (lookup.baseline) {
    JudgeKernelsAgainst(assertion, *lookup.baseline, today);
  } else {
    End(result, Verdict::kNoBaseline, "have no baseline: " + lookup.why_none,
        FormatCount(count, "kernel"));
    MarkAsNew(assertion);
  }
  for (const std::string& note : UnknownsOf(today)) result.Add("note", note);
}

}  // namespace peakgate
