#include <algorithm>
#include <cmath>

#include "core/system/error.h"
#include "gate/limits/limits.h"
#include "gate/limits/timing.h"
#include "machine/cpu/facts.h"

namespace peakgate {
namespace {

LimitEvidence::Contender EvidenceOf(const std::string& text, const Contender& contender) {
  const Description& description = contender.workload->description();
  return {description.name.empty() ? text : description.name, contender.profile.time,
          contender.profile.use.cores,
          description.gpus ? static_cast<int>(description.gpus->size()) : 0};
}

}  // namespace

void GatherTimeBelow(Assertion& assertion, LiveWorkload& workload, Seconds limit) {
  if (!(limit > Seconds(0)) || !std::isfinite(limit.count())) {
    throw Error("EXPECT_TIME_BELOW: the limit must be above zero, not {} s", limit.count());
  }
  const Budget budget = assertion.StartBudget();
  const Profile profile = workload.WarmUp(budget);
  if (assertion.recording) return;

  const Judged judged = MeasureTimeBelow(workload, profile, limit, budget);
  assertion.evidence.limit = {judged.decision, judged.rounds,    judged.interval,
                              limit.count(),   budget.Elapsed(), Seconds(judged.interval.estimate)};
}

void GatherSpeedup(Assertion& assertion, LiveWorkload& fast_workload, LiveWorkload& slow_workload,
                   const std::string& fast_text, const std::string& slow_text, double factor) {
  const Description& fast = fast_workload.description();
  const Description& slow = slow_workload.description();
  if (!(factor > 0) || !std::isfinite(factor)) {
    throw Error("EXPECT_SPEEDUP: the factor must be above zero, not {}", factor);
  }
  if (fast.items.has_value() != slow.items.has_value()) {
    throw Error("EXPECT_SPEEDUP: only one workload declares Items(); declare both, or neither.");
  }
  if (fast.stream.has_value() != slow.stream.has_value() && fast.gpus && slow.gpus) {
    throw Error(
        "EXPECT_SPEEDUP: only one workload declares Stream(), so a stream's time would be compared "
        "with wall time; declare both, or neither.");
  }
  const int threads = std::max(fast.threads.value_or(1), slow.threads.value_or(1));
  if (const int usable = HostMachine().usable_cores; threads > usable) {
    assertion.evidence.interruption = {Reason::kFewCores,
                                       fmt::format("needs {} cores, and has {}", threads, usable)};
    return;
  }
  const Budget budget = assertion.StartBudget();
  const Contender slower{&slow_workload, slow_workload.WarmUp(budget), slow.items.value_or(1)};
  const Contender faster{&fast_workload, fast_workload.WarmUp(budget), fast.items.value_or(1)};
  if (assertion.recording) return;

  const Judged judged = MeasureSpeedup(faster, slower, factor, budget);
  assertion.evidence.limit = {judged.decision, judged.rounds, judged.interval, factor,
                              budget.Elapsed()};
  assertion.evidence.limit->contenders = {EvidenceOf(fast_text, faster),
                                          EvidenceOf(slow_text, slower)};
}

}  // namespace peakgate
