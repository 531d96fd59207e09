#include "gate/causes/device_causes.h"

#include "diagnosis/rules.h"
#include "gate/causes/attempt.h"
#include "gate/causes/side_profile.h"
#include "gate/finding_lines.h"

namespace peakgate {

Facts DeviceFactsOf(const Assertion& assertion) {
  Facts facts = FactsOfProgram(assertion);
  facts.gpus = *assertion.gpu;
  return facts;
}

Findings ExplainDeviceFault(const Assertion& assertion) {
  using Kind = GpuFault::Kind;
  const std::optional<GpuFault>& fault = assertion.gpu->fault;
  const bool lacks_room = !fault || fault->kind == Kind::kHeld || fault->kind == Kind::kOutOfMemory;
  return RelevantToGpuFault(Diagnose(DeviceFactsOf(assertion)), lacks_room);
}

void FindDeviceCauses(Assertion& assertion) {
  Attempt(assertion.result, "The search for causes stopped", [&] {
    Findings findings = ExplainDeviceFault(assertion);
    // The check that failed may have nothing to do with the GPU.
    for (Finding& finding : findings) {
      if (finding.likelihood < likelihood::kProven) finding.severity = Severity::kNote;
    }
    AddFindings(assertion.result, findings);
    ShowFindings(assertion.result, assertion.project.settings.waivers);
  });
}

}  // namespace peakgate
