#include "causes/device_causes.h"

#include "causes/attempt.h"
#include "causes/side_profile.h"
#include "diagnosis/relevance.h"
#include "diagnosis/rules.h"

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

void FindDeviceCauses(const Assertion& assertion, Explanation& explanation) {
  Attempt(explanation, SearchStep::kWhole, [&] {
    Findings findings = ExplainDeviceFault(assertion);
    // The check that failed may have nothing to do with the GPU.
    for (Finding& finding : findings) {
      if (finding.likelihood < likelihood::kProven) finding.severity = Severity::kNote;
    }
    explanation.Add(findings);
  });
}

}  // namespace peakgate
