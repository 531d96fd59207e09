#include <algorithm>

#include "assertions/regression.h"
#include "system/text.h"

namespace peakgate {

void LayBlame(const Regression& regression, const Comparison& comparison, Workers& workers,
              ComparisonRequest request) {
  Result& result = regression.assertion.result;
  if (comparison.judgement.change == Change::kStalls) {
    result.Add("cause", "Most calls are as fast as before, but a few now stall.");
  }
  const int old_cores = comparison.old_side.profile.use.cores;
  const int new_cores =
      std::max(comparison.new_side.profile.use.cores, regression.profile.use.cores);
  if (new_cores < old_cores) {
    result.Add("cause", fmt::format("It uses {}; the baseline uses {}.",
                                    FormatCount(new_cores, "core"), old_cores));
  }
  std::vector<Difference> build = EnvironmentChanges(regression);
  std::vector<Difference> replayed;
  const bool is_snapshot = regression.old_side.method == Method::kSnapshot;
  std::erase_if(build, [&](const Difference& difference) {
    const bool is_library = difference.kind == Difference::Kind::kLibrary;
    const bool is_variable = difference.kind == Difference::Kind::kVariable;
    if ((is_library && is_snapshot) || (is_variable && OnRecordedHardware(regression))) {
      replayed.push_back(difference);
    }
    // A rebuild uses today's compiler, so that cannot be what it shows.
    return is_library || is_variable ||
           (difference.kind == Difference::Kind::kCompiler && !is_snapshot);
  });

  if (!replayed.empty()) {
    request.start_old = workers.Old(*regression.old_side.program, Libraries::kTodays, std::nullopt);
    ChangeJudgement code;
    try {
      code = Compare(request, regression.budget, RealClock()).judgement;
    } catch (const Error&) {
      // The old code may not run with today's libraries. The verdict stands, without this answer.
    }
    if (code.change == Change::kWithinTolerance || code.change == Change::kImproved) {
      result.Add("cause", "The environment: with today's, the baseline is just as slow.\n" +
                              ListOf(replayed));
      return;
    }
    if (code.change != Change::kUnknown) {
      result.Add("code", fmt::format("{} with today's environment on both sides",
                                     DescribeChange(code.ratio)));
    }
    result.Add("changed", ListOf(replayed));
    if (code.change == Change::kUnknown) {
      return result.Add("cause", "The code or that change; they could not be told apart.");
    }
  }
  if (!build.empty()) result.Add("changed", ListOf(build));
  result.Add("cause", fmt::format("The code or its build. See: git diff {}",
                                  ShortCommit(regression.baseline.commit)));
}

}  // namespace peakgate
