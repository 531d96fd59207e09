#include "gate/regression/baseline_lines.h"

#include <fmt/format.h>
#include "core/system/text.h"
#include "store/project/accept_job.h"

namespace peakgate {

std::string DescribeCommit(const Baseline& baseline) {
  const std::string commit = ShortCommit(baseline.commit);
  if (!baseline.distance) return fmt::format("{} (distance unknown)", commit);
  return fmt::format("{} ({} back)", commit, FormatCount(*baseline.distance, "commit"));
}

ResultBaseline ResultBaselineOf(const Baseline& baseline) {
  return {.commit = baseline.commit,
          .distance = baseline.distance,
          .accepted = baseline.accepted_since_base,
          .reason = baseline.record ? baseline.record->reason : ""};
}

std::string AcceptCommand(const Assertion& assertion) {
  const std::string test = fmt::format("{}.{}", assertion.result.suite, assertion.result.test);
  const std::string filter = ReplaceAll(ReplaceAll(test, "-", "?"), ":", "?");
  const std::string record = RecordCommand(assertion.project.suite);
  if (AcceptJob().empty()) return fmt::format("{} --tests {}", record, ShellQuote(filter));
  // It is typed into a form, where quotes would become a part of it.
  return fmt::format("{} with the test filter {}", record, Printable(filter));
}

std::string RecordNewCommand(const Assertion& assertion) {
  // The job has no --new-only, and without a filter it would accept every other test as well.
  if (!AcceptJob().empty()) return AcceptCommand(assertion);
  return RecordCommand(assertion.project.suite) + " --new-only";
}

void AddBaselineNotes(Assertion& assertion, const Baseline& baseline, const OldSide& old_side) {
  Result& result = assertion.result;
  const Project& project = assertion.project;
  for (const std::string& warning : old_side.warnings) result.Add("warning", warning);
  if (!old_side.why_no_snapshot.empty()) result.Add("note", old_side.why_no_snapshot);
  for (const std::string& note : baseline.notes) result.Add("note", note);
  if (baseline.accepted_since_base && baseline.record) {
    result.Add("accepted", fmt::format("by a record since the base revision: {}",
                                       Printable(baseline.record->reason)));
  }
  const auto is_clean = [&] {
    return project.repository->ModifiedFiles(project.settings.baselines).empty();
  };
  if (baseline.distance == 0 && project.repository && Remember(project, "is clean", is_clean)) {
    result.Add("note", "HEAD is the baseline and the tree is clean: it is compared with itself.");
  }
}

void MarkAsNew(Assertion& assertion) {
  Result& result = assertion.result;
  const Project& project = assertion.project;
  if (result.verdict != Verdict::kNoBaseline || !project.repository ||
      !project.repository->Head()) {
    return;
  }
  result.is_new = true;
  result.Add("fix", "It is new. Record it: " + RecordNewCommand(assertion));
}

}  // namespace peakgate
