#include "causes/thread_trials.h"

#include <algorithm>
#include <cmath>
#include "diagnosis/rules.h"
#include "gate/pairs.h"
#include "observe/preload/settings.h"

namespace peakgate {

void RunThreadTrials(Subject& subject, Seconds measured, const Budget& budget, Facts& facts) {
  constexpr double kGainWorthTelling = 0.15;
  if (!RunsSeveralThreads(*facts.workload)) return;
  for (ThreadTrial trial : ThreadTrialsFor(facts)) {
    // Not all that is left, so that a trial that stays open leaves time for the next.
    const Budget share(RealClock(), budget.Left() * 0.7);
    Side changed = subject.Twin();
    changed.command.variables[trial.variable] = trial.value;
    changed.command.variables[kForcedVariable] = trial.variable + "=" + trial.value;
    // Not in short turns: threads that are resumed together often start on one CPU, which would
    // count against the side that has more of them.
    const Comparison comparison = CompareBriefly(subject, changed, subject.Today(),
                                                 kGainWorthTelling, share, {.one_at_a_time = true});
    if (!comparison.same_work || comparison.judgement.change == Change::kUnknown) continue;
    // No gain is claimed beyond the time that the assertion saw.
    const double most =
        measured > Seconds(0) ? measured.count() / comparison.old_quiet_amount : INFINITY;
    trial.speedup = std::min(comparison.judgement.ratio.estimate, most);
    trial.load = comparison.old_side.use.load;
    // Noise only lowers a load, so the higher of two readings is the truer.
    facts.workload->load = std::max(facts.workload->load, comparison.new_side.use.load);
    facts.workload->trials.push_back(trial);
    if (trial.speedup > 1 + kGainWorthTelling) return;
  }
}

}  // namespace peakgate
