#include <algorithm>
#include <vector>

#include "gate/decide.h"
#include "gate/limits/gpu_roofs.h"
#include "gate/limits/limits.h"
#include "gate/limits/peak_evidence.h"
#include "gate/limits/peak_share.h"
#include "gate/limits/roofs.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

// An undeclared count sets the peak, so a lost thread would lower the peak along with the speed.
bool CoresFell(Assertion& assertion, LiveWorkload& workload, Profile& profile) {
  if (profile.on_device || workload.description().threads ||
      profile.use.cores >= HostMachine().usable_cores) {
    return false;
  }
  const std::optional<Baseline> baseline = FindRecorded(assertion.project, assertion.name.key);
  if (!baseline || baseline->record->figures.work != WorkOf(workload.description())) return false;
  const RecordedBaseline& record = *baseline->record;
  const int recorded = RecordedCores(assertion.project, record);
  const auto fell = [&] { return HasLostCores(profile.use.cores, recorded); };
  for (int retry = 0; retry < 3 && fell() && profile.cost < Seconds(1); ++retry) {
    profile = workload.WarmUpLonger();
  }
  if (!fell()) return false;
  assertion.evidence.limit = {.cores = profile.use.cores,
                              .lost_cores = {{record.figures.cores, baseline->commit}}};
  return true;
}

std::vector<RoofSource> RoofsFor(const Assertion& assertion, const Description& description,
                                 int cores, bool compute, bool bandwidth) {
  const Settings& settings = assertion.project.settings;
  std::vector<RoofSource> roofs;
  if (!description.gpus) {
    const HardwareSpec spec = SpecFor(settings, assertion.ForRules());
    if (compute) roofs.push_back(ComputeRoof(description, cores, spec));
    if (bandwidth) roofs.push_back(BandwidthRoof(description, cores, spec));
    return roofs;
  }
  const std::vector<GpuDevice>& devices = assertion.gpu->devices;
  if (compute) roofs.push_back(GpuComputeRoof(description, devices, settings.gpus));
  if (bandwidth) {
    const double compute_seconds = compute ? roofs[0].work / roofs[0].probe->Run({}).peak : 0;
    roofs.push_back(GpuBandwidthRoof(description, devices, settings.gpus, compute_seconds));
  }
  return roofs;
}

int CoresOf(const Description& description, const Profile& profile) {
  return std::min(description.threads.value_or(profile.use.cores), HostMachine().usable_cores);
}

}  // namespace

void GatherShare(Assertion& assertion, LiveWorkload& workload) {
  constexpr double kAnyShare = 1e-9;
  const Description& description = workload.description();
  const Budget budget = assertion.StartBudget();
  const Profile profile = workload.WarmUp(budget);
  const int cores = CoresOf(description, profile);
  const std::vector<RoofSource> roofs = RoofsFor(
      assertion, description, cores, description.flops.has_value(), description.bytes.has_value());
  assertion.evidence.limit =
      roofs.empty()
          ? LimitEvidence{.decision = Decision::kWithin, .call = profile.time, .cores = cores}
          : MeasureAgainst(roofs, EntrantOf(workload, profile), kAnyShare, cores, budget);
}

void GatherPeak(Assertion& assertion, LiveWorkload& workload, double share) {
  const Description& description = workload.description();
  const double required = RequiredShare(assertion, CheckedShare(share, assertion.name.assertion));
  const Budget budget = assertion.StartBudget();
  Profile profile = workload.WarmUp(budget);
  if (assertion.recording) {
    if (!assertion.ShouldRecord(budget)) return;
    assertion.recorded = {{.work = WorkOf(description),
                           .replayed = false,
                           .amount = profile.time.count(),
                           .processes = 1,
                           .cores = profile.use.cores,
                           .limit = share},
                          assertion.Inspect().libraries};
    return;
  }
  if (CoresFell(assertion, workload, profile)) return;

  const int cores = CoresOf(description, profile);
  const std::string& name = assertion.name.assertion;
  assertion.evidence.limit = MeasureAgainst(
      RoofsFor(assertion, description, cores, name != kPeakBandwidth, name != kPeakFlops),
      EntrantOf(workload, profile), required, cores, budget);
}

}  // namespace peakgate
