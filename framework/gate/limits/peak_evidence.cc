#include "gate/limits/peak_evidence.h"

#include <fmt/format.h>
#include <algorithm>
#include "gate/loosened.h"

namespace peakgate {

double RequiredShare(Assertion& assertion, double declared) {
  if (!assertion.recording) NoteLoosenedShare(assertion, declared);
  return ShareFor(RuleFor(assertion.project.settings, assertion.ForRules()),
                  assertion.name.assertion)
      .value_or(declared);
}

int RecordedCores(const Project& project, const RecordedBaseline& record) {
  const int cores = record.figures.cores;
  return record.fingerprint.id == project.fingerprint.id ? cores : std::min(cores, 2);
}

LimitEvidence MeasureAgainst(const std::vector<RoofSource>& roofs, const PeakEntrant& entrant,
                             double required_share, int cores, const Budget& budget) {
  std::vector<Roof> probed;
  probed.reserve(roofs.size());
  for (const RoofSource& roof : roofs)
    probed.push_back({roof.work, roof.probe.get(), roof.headroom});
  const PeakShare measured = MeasurePeakShare(entrant, probed, required_share, budget);
  LimitEvidence evidence{measured.decision, measured.rounds, measured.share, required_share,
                         budget.Elapsed(),  measured.time,   cores};
  evidence.implausible = measured.implausible;
  evidence.value_at_best = measured.share_at_best;
  for (std::size_t i = 0; i < measured.peaks.size(); ++i) {
    const RoofSource& roof = roofs[i];
    evidence.roofs.push_back({roof.work, measured.peaks[i], roof.unit, roof.kind,
                              roof.probe->Describe(), roof.is_spec, i == measured.lowest_roof});
  }
  return evidence;
}

}  // namespace peakgate
