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

LimitEvidence EvidenceOfPeak(const std::vector<RoofSource>& roofs, const PeakShare& measured,
                             double required_share, int cores, const Budget& budget) {
  LimitEvidence evidence{measured.decision, measured.rounds, measured.share, required_share,
                         budget.Elapsed(),  measured.time,   cores};
  evidence.implausible = measured.implausible;
  for (std::size_t i = 0; i < measured.peaks.size(); ++i) {
    const RoofSource& roof = roofs[i];
    evidence.roofs.push_back({roof.work, measured.peaks[i], roof.unit, roof.kind,
                              roof.probe->Describe(), roof.is_spec, i == measured.lowest_roof});
  }
  return evidence;
}

}  // namespace peakgate
