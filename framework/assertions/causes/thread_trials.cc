#include "assertions/causes/thread_trials.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "diagnosis/rules.h"
#include "replay/comparison.h"

namespace peakgate {

void RunThreadTrials(Workers& workers, const Assignment& assignment, const Profile& profile,
                     Seconds measured, const Budget& budget, Facts& facts) {
  constexpr double kGainWorthTelling = 0.15;
  if (!RunsSeveralThreads(*facts.workload)) return;
  for (ThreadTrial trial : ThreadTrialsFor(facts)) {
    // Not all that is left, so that a trial that stays open leaves time for the next.
    const Budget share(RealClock(), budget.Left() * 0.7);
    // Not in short turns: threads that are resumed together often start on one CPU, which would
    // count against the side that has more of them.
    ComparisonRequest request{.assignment = assignment,
                              .tolerance = kGainWorthTelling,
                              .one_at_a_time = true,
                              .expected_pair_time = 4 * profile.cost,
                              .seed = std::random_device{}()};
    request.start_old = workers.New({{trial.variable, trial.value}});
    request.start_new = workers.New();
    const Comparison comparison = Compare(request, share, RealClock());
    const Change change = comparison.judgement.change;
    if (!comparison.comparable || change == Change::kUnknown) continue;
    // No gain is claimed beyond the time that the assertion saw.
    const double most = measured > Seconds(0) ? measured / comparison.old_quiet_time : INFINITY;
    trial.speedup = std::min(comparison.judgement.ratio.estimate, most);
    trial.load = comparison.old_side.profile.use.load;
    // Noise only lowers a load, so the higher of two looks is the truer.
    facts.workload->load = std::max(facts.workload->load, comparison.new_side.profile.use.load);
    facts.workload->trials.push_back(trial);
    if (trial.speedup > 1 + kGainWorthTelling) return;
  }
}

}  // namespace peakgate
