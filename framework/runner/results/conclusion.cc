#include "runner/results/conclusion.h"

#include <algorithm>

#include "causes/blame.h"
#include "causes/find_causes.h"
#include "causes/known_causes.h"
#include "core/results/result_files.h"
#include "gate/regression/regression.h"
#include "reports/findings/words.h"
#include "reports/verdicts/result_of.h"
#include "runner/results/exit_status.h"
#include "sides/todays_program.h"
#include "store/project/origin.h"

namespace peakgate {

void CheckRegression(Assertion& assertion, std::optional<double> declared_tolerance,
                     Explanation& explanation) {
  GatherRegression(assertion, declared_tolerance);
  const Judgement judgement = Decide(assertion.evidence, PolicyOf(assertion.project.settings));
  ExplainSlowdown(assertion, judgement, explanation);
  if (const Finding* finding = CauseToShare(judgement, explanation))
    ShareCause(assertion, judgement, Worded(*finding), explanation);
}

Result Conclude(const Assertion& assertion, Explanation explanation) {
  const Judgement judgement = Decide(assertion.evidence, PolicyOf(assertion.project.settings));
  if (assertion.recording && !assertion.Explains()) return ResultOf(assertion, judgement);
  ExplainVerdict(assertion, judgement, explanation);
  Result result = ResultOf(assertion, judgement, explanation);
  try {
    result.inputs = HashesOfInputs(assertion.project.suite, assertion.inputs);
  } catch (const std::exception&) {
    // It is then stale only once the build has changed.
  }
  return result;
}

void Publish(const Suite& suite, Result& result) {
  result.build = HashOfBuild(suite);
  StampOrigin(result, suite);
  WriteResult(suite.build_dir, result);
}

void KeepForCommand(const Assertion& assertion, const Result& result) {
  if (assertion.evidence.resolution || (assertion.Explains() && assertion.evidence.limit))
    WriteResult(assertion.recording->folder, result);
}

int ExitStatusOf(const std::vector<Result>& results) {
  const auto has = [&](auto test) { return std::any_of(results.begin(), results.end(), test); };
  if (has([](const Result& result) { return result.verdict == Verdict::kFail; }))
    return kExitFailure;
  return has([](const Result& result) { return !IsJudged(result.verdict); }) ? kExitSkipped
                                                                             : kExitFine;
}

}  // namespace peakgate
