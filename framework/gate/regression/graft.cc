#include <fmt/format.h>
#include <utility>
#include "base/strings.h"
#include "gate/regression/baseline_lines.h"
#include "gate/regression/steps.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

Result WithoutVerdict(const Result& result) {
  return {.suite = result.suite,
          .test = result.test,
          .workload = result.workload,
          .key = result.key,
          .assertion = result.assertion,
          .file = result.file,
          .line = result.line,
          .fingerprint = result.fingerprint};
}

// Returns why it could not be judged, if it could not. That the old code cannot run a test that was
// written for today's is no fault.
std::string TryGraft(Assertion& assertion, const Baseline& baseline, const OldSide& old_side,
                     std::optional<double> declared) try {
  const Result& result = assertion.result;
  JudgeAgainstSide(assertion, baseline, old_side, declared, /*explains=*/true);
  return result.verdict == Verdict::kNoBaseline
             ? "that build still has no such workload with the same declared work"
             : "";
} catch (const WorkerFault& fault) {
  if (fault.side() != "old") throw;
  return "that build " + fault.clause();
} catch (const Collision& collision) {
  return collision.what();
} catch (const NotAllOld& fault) {
  return fault.what();
}

}  // namespace

void JudgeByGraft(Assertion& assertion, const Baseline& baseline, std::optional<double> declared) {
  const Project& project = assertion.project;
  Result& result = assertion.result;
  if (!project.settings.replay || project.suite.cmake.empty() ||
      !assertion.subject->WhyNoProcesses().empty())
    return;
  const OldSide old_side = GraftOldSide(project, baseline, assertion.progress);
  Result first = std::exchange(result, WithoutVerdict(result));
  const std::string why_not =
      old_side.program ? TryGraft(assertion, baseline, old_side, declared) : old_side.why_stored;
  if (why_not.empty()) {
    result.is_new = first.is_new || !baseline.record;
    if (!old_side.todays_files.empty()) {
      result.Add("note", Printable(fmt::format("The old and new versions were both built with "
                                               "today's {:.300}, so a change there is not judged.",
                                               Join(old_side.todays_files, ", "))));
    }
    if (result.verdict == Verdict::kPass && !project.settings.base) {
      result.Add("hint",
                 fmt::format("Record it, so that the old commit need not be built again: {}",
                             RecordNewCommand(assertion)));
    }
    return;
  }
  result = std::move(first);
  result.Add("note", fmt::format("Today's test cannot be run on the code of {}: {}.",
                                 ShortCommit(baseline.commit), why_not));
  for (const std::string& line : old_side.warnings) result.Add("output", line);
}

}  // namespace peakgate
