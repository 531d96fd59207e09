#include "assertions/causes/both_sides.h"

#include <algorithm>

#include "assertions/causes/evidence.h"
#include "assertions/causes/study.h"
#include "assertions/causes/thread_trials.h"
#include "assertions/session.h"
#include "diagnosis/bearing.h"
#include "diagnosis/rules.h"

namespace peakgate {
namespace {

// The error of a share falls with the root of the looks, so half the slowdown takes four times as
// long to find.
Seconds TraceTimeFor(const std::optional<CodeSlowdown>& code, const Budget& budget) {
  const double gain = code ? std::max(code->judgement.ratio.estimate - 1, 0.01) : 1;
  return std::min(Seconds(std::clamp(0.008 / (gain * gain), 0.1, 2.5)), budget.Left() / 12);
}

Findings FindFunctions(const Study& before, const Study& after, const CodeSlowdown& code,
                       const SourceChanges& changes, Symbols& symbols) {
  TimeUse old_use{before.hotspots, before.trace.looks, before.trace.seconds};
  TimeUse new_use{after.hotspots, after.trace.looks, after.trace.seconds};
  // The replay's times are far more exact, but are not of the mean where a few calls decide.
  if (code.judgement.change != Change::kStalls && after.ready.work.percentile == 0) {
    old_use.seconds = code.old_time.count();
    new_use.seconds = old_use.seconds * code.judgement.ratio.estimate;
  }
  return FindSlowerFunctions(old_use, new_use, changes, symbols);
}

Findings FindWhatIsNew(const Regression& regression, Workers& workers, const Study& before,
                       const Study& after, const Budget& budget) {
  Assertion& assertion = regression.assertion;
  const Variables& variables = ThisSession().start.variables;
  const std::optional<Variables> tuning = OldTuning(regression);
  Facts old_facts = FactsOf({&assertion.project.suite, &*regression.old_side.program},
                            tuning ? WithTuningVariables(variables, *tuning) : variables, before);
  Facts facts = FactsOf({&assertion.project.suite}, variables, after);
  if (assertion.gpu) {
    facts.gpus = old_facts.gpus = *assertion.gpu;
  } else if (facts.workload->busy_threads > old_facts.workload->busy_threads ||
             facts.workload->threads > old_facts.workload->threads) {
    Attempt(assertion.result, "A trial with fewer threads gave no answer", [&] {
      RunThreadTrials(workers, workers.assignment(), after.ready.profile,
                      Seconds(assertion.result.figures.at("seconds")), budget, facts);
    });
  }
  return BearingOnReplay(Diagnose(facts), facts, Diagnose(old_facts), old_facts);
}

}  // namespace

Findings CompareSides(const Regression& regression, Workers& workers,
                      const ComparisonRequest& request, const std::optional<CodeSlowdown>& code,
                      const SourceChanges& changes, const Budget& budget) {
  Result& result = regression.assertion.result;
  const Build today{&regression.assertion.project.suite};
  const Build baseline{today.suite, &*regression.old_side.program};
  const Seconds duration = TraceTimeFor(code, budget);
  Symbols symbols;
  const auto study = [&](const StartWorker& start, const Build& build, Seconds call) {
    return StudyWorkload(start, request.assignment, {duration, call}, build, symbols);
  };
  const Study before =
      study(request.start_old, baseline, Seconds(result.figures.at("baseline_seconds")));
  const Study after = study(request.start_new, today, Seconds(result.figures.at("seconds")));

  Findings findings;
  // On a stream, the time that is judged is the device's alone.
  if (code && !regression.sampler.description().stream) {
    Attempt(result, "The slower functions could not be named", [&] {
      findings =
          FindFunctions(code->start_old ? study(code->start_old, baseline, code->old_time) : before,
                        after, *code, changes, symbols);
    });
  }
  Attempt(result, "The two builds could not be compared", [&] {
    const Findings fresh = FindWhatIsNew(regression, workers, before, after, budget);
    findings.insert(findings.end(), fresh.begin(), fresh.end());
  });
  return findings;
}

}  // namespace peakgate
