#include <algorithm>

#include "core/system/error.h"
#include "gate/limits/busy_share.h"
#include "gate/limits/limits.h"
#include "gate/limits/peak_evidence.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

std::string WhyNoUtilization(const Assertion& assertion, const GpuDevice& device) {
  if (device.before.mig) return "the driver reports no utilisation under MIG";
  const std::string& fault = assertion.gpu->StackOf(device.attributes.vendor)->state_fault;
  return fault.empty() ? "the driver does not report the GPU's utilisation" : fault;
}

}  // namespace

void GatherDeviceBusy(Assertion& assertion, LiveWorkload& workload, double share) {
  const Description& description = workload.description();
  if (!description.gpus) throw Error("{}: the workload has no GPU; add On(gpu).", kDeviceBusy);
  const double required = RequiredShare(assertion, CheckedShare(share, kDeviceBusy));
  if (assertion.recording) {
    workload.WarmUp(assertion.StartBudget());
    return;
  }
  double others = 0;
  for (Device* device : assertion.devices) {
    const std::optional<double> at_rest = UtilizationAtRest(*device);
    if (!at_rest) {
      workload.Sample({});  // the test may look at the results
      assertion.evidence.interruption = {Reason::kNoUtilization,
                                         WhyNoUtilization(assertion, device->Facts())};
      return;
    }
    others = std::max(others, *at_rest);
  }
  const Budget budget = assertion.StartBudget();
  const Profile profile = workload.WarmUp(budget);
  const Judged judged = MeasureBusyShare(workload, profile, *assertion.watch, required, budget);
  assertion.evidence.limit = {judged.decision, judged.rounds,    judged.interval,
                              required,        budget.Elapsed(), profile.time};
  assertion.evidence.limit->others_busy = others;
}

}  // namespace peakgate
