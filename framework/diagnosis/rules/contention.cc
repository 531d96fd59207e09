#include <algorithm>

#include "diagnosis/rules.h"

namespace peakgate {
namespace {

// A finding once `amount` reaches `noted`, and a serious one from `serious`.
void AddContention(double amount, double noted, double serious, cause::Contention seen,
                   Findings& findings) {
  if (amount < noted) return;
  findings.push_back({.id = FindingId::kCpuContended,
                      .severity = amount >= serious ? Severity::kSerious : Severity::kNote,
                      .likelihood = amount >= serious ? likelihood::kPossible : likelihood::kRemote,
                      .cause = std::move(seen)});
}

void JudgeNeighbours(const Facts& facts, Findings& findings) {
  const HostFacts& host = facts.host;
  const double taken = std::min<double>(host.load.neighbour_cpus, host.visible_cpus);
  const int threads = facts.workload ? CompetingThreads(*facts.workload) : 1;
  const double needed = std::min(threads, host.machine.usable_cores);
  if (taken < std::max(0.5, 0.25 * host.visible_cpus) &&
      host.visible_cpus - taken >= 0.75 * needed) {
    return;
  }
  // The share of the CPUs that it needs and does not find free.
  double lacking = std::max(0.0, 1 - (host.visible_cpus - taken) / needed);
  cause::Contention seen{cause::Contention::Kind::kNeighbours, host};
  if (facts.workload && threads <= host.machine.usable_cores &&
      facts.workload->waiting_load >= 0.1 * needed) {
    seen.waiting = std::min(1.0, facts.workload->waiting_load / needed);
    lacking = std::max(lacking, *seen.waiting);
  }
  // A glance at the machine can meet a short burst, so it must find no CPU left.
  AddContention(lacking, 0, facts.workload ? 0.25 : 0.9, seen, findings);
}

void JudgeGovernor(const HostFacts& host, Findings& findings) {
  // These two drivers let the CPU choose its clock, also under the governor named "powersave".
  const bool self_managed =
      host.frequency_driver == "intel_pstate" || host.frequency_driver.ends_with("epp");
  using Effect = cause::SlowGovernor::Effect;
  Finding finding{.id = FindingId::kCpuContended};
  if (host.governor == "powersave" && !self_managed) {
    finding.likelihood = likelihood::kLikely;
    finding.cause = cause::SlowGovernor{Effect::kLowestClock, host};
  } else if (host.governor == "powersave" && host.energy_preference.ends_with("power")) {
    finding.severity = host.energy_preference == "power" ? Severity::kSerious : Severity::kNote;
    finding.cause = cause::SlowGovernor{Effect::kPrefersPower, host};
  } else if (host.governor == "conservative" || host.governor == "userspace") {
    finding.severity = Severity::kNote;
    finding.cause = cause::SlowGovernor{Effect::kMayHoldBack, host};
  } else {
    return;
  }
  findings.push_back(finding);
}

}  // namespace

Findings FindCpuContended(const Facts& facts) {
  const CpuLoad& load = facts.host.load;
  Findings findings;
  using Kind = cause::Contention::Kind;
  AddContention(load.throttled_share, 0.05, 0.2, {Kind::kQuota, facts.host}, findings);
  // Over a short time, one tick is a large share.
  const bool brief = load.seconds < 1;
  AddContention(load.steal_share, brief ? 0.1 : 0.05, brief ? 0.4 : 0.15,
                {Kind::kStealTime, facts.host}, findings);
  AddContention(load.swapped_bytes_per_second, 1e6, 1e7, {Kind::kSwapping, facts.host}, findings);
  JudgeNeighbours(facts, findings);
  JudgeGovernor(facts.host, findings);
  return findings;
}

}  // namespace peakgate
