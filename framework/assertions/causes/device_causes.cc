#include "assertions/causes/device_causes.h"

#include "assertions/causes/evidence.h"
#include "assertions/causes/study.h"
#include "assertions/session.h"
#include "diagnosis/bearing.h"
#include "diagnosis/rules.h"
#include "results/finding_lines.h"

namespace peakgate {

Facts DeviceFactsOf(const Suite& suite, const GpuFacts& gpus) {
  Facts facts = FactsOf({&suite}, ThisSession().start.variables, std::nullopt);
  facts.gpus = gpus;
  return facts;
}

Findings ExplainDeviceFault(const Suite& suite, const GpuFacts& gpus) {
  using Kind = GpuFault::Kind;
  const bool lacks_room =
      !gpus.fault || gpus.fault->kind == Kind::kHeld || gpus.fault->kind == Kind::kOutOfMemory;
  return BearingOnGpuFault(Diagnose(DeviceFactsOf(suite, gpus)), lacks_room);
}

void FindDeviceCauses(Result& result, const GpuFacts& gpus) {
  Attempt(result, "The search for causes stopped", [&] {
    Findings findings = ExplainDeviceFault(ThisSuite(), gpus);
    // The check that failed may have nothing to do with the GPU.
    for (Finding& finding : findings) {
      if (finding.likelihood < likelihood::kProven) finding.severity = Severity::kNote;
    }
    AddFindings(result, findings);
    ShowFindings(result, OpenProject(ThisSuite()).settings.waivers);
  });
}

}  // namespace peakgate
