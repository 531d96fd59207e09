#include "assertions/causes/thread_trials.h"

#include <algorithm>
#include <random>

#include "diagnosis/rules.h"
#include "replay/comparison.h"
#include "replay/memory_room.h"

namespace peakgate {

void RunThreadTrials(Workers& workers, const Assignment& assignment, Seconds call_cost,
                     const Budget& budget, Facts& facts) {
  constexpr double kGainWorthTelling = 0.15;
  if (facts.workload->busy_threads < 2) return;
  for (ThreadTrial trial : ThreadTrialsFor(facts)) {
    // Half of what is left, so that a trial that stays open leaves time for the next.
    const Budget share(RealClock(), budget.Left() / 2);
    const Comparison comparison =
        Compare({.start_old = workers.New({{trial.variable, trial.value}}),
                 .start_new = workers.New(),
                 .assignment = assignment,
                 .tolerance = kGainWorthTelling,
                 .one_at_a_time = CopiesThatFit() < 2,
                 .expected_pair_time = 4 * call_cost,
                 .seed = std::random_device{}()},
                share, RealClock());
    const Change change = comparison.judgement.change;
    if (!comparison.comparable || change == Change::kUnknown) continue;
    trial.speedup = comparison.judgement.ratio.estimate;
    trial.load = comparison.old_side.profile.use.load;
    facts.workload->trials.push_back(trial);
    if (change == Change::kSlower) return;
  }
}

}  // namespace peakgate
