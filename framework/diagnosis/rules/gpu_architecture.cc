#include <algorithm>

#include "diagnosis/modules.h"
#include "diagnosis/rules.h"
#include "machine/gpu/vendor_traits.h"

namespace peakgate {
namespace {

std::optional<Finding> JudgeArchitectures(const ModuleFacts& module, const GpuAttributes& gpu) {
  int units = 0;
  int lacking = 0;
  TargetFit best = TargetFit::kCannotRun;  // of the units that lack native code
  std::set<std::string> targets;
  for (const GpuCode& code : module.gpu_code) {
    if (code.vendor != gpu.vendor) continue;
    units += code.units;
    TargetFit fit = TargetFit::kCannotRun;
    for (const std::string& target : code.targets) fit = std::max(fit, FitOf(target, gpu));
    if (fit == TargetFit::kNative) continue;
    lacking += code.units;
    best = std::max(best, fit);
    targets.insert(code.targets.begin(), code.targets.end());
  }
  // A library has parts for single generations, and picks among them at run time.
  if (lacking == 0 || (lacking < units && module.origin != Origin::kOwn)) return std::nullopt;
  const bool jit = best == TargetFit::kJitCompiled;
  return Finding{.id = FindingId::kGpuArchMismatch,
                 .severity = 2 * lacking > units ? Severity::kSerious : Severity::kNote,
                 .likelihood = jit ? likelihood::kLikely : likelihood::kProven,
                 .cause = cause::MissingGpuCode{module, gpu, targets, units, lacking, jit}};
}

}  // namespace

Findings FindGpuArchMismatch(const Facts& facts) {
  Findings findings;
  std::set<std::string> seen;
  for (const GpuDevice& device : facts.gpus.devices) {
    const GpuAttributes& gpu = device.attributes;
    if (!device.hidden_by.empty() || gpu.architecture.empty() ||
        !seen.insert(gpu.architecture + gpu.features).second) {
      continue;
    }
    for (const ModuleFacts& module : facts.program.modules) {
      if (auto finding = JudgeArchitectures(module, gpu)) findings.push_back(std::move(*finding));
    }
  }
  const std::optional<GpuFault>& fault = facts.gpus.fault;
  if (!fault || fault->kind != GpuFault::Kind::kNoCode) return findings;
  // The runtime has had the last word.
  for (Finding& finding : findings) finding.severity = Severity::kSerious;
  if (findings.empty()) {
    cause::RuntimeFault refusal{*fault};
    if (!facts.gpus.devices.empty()) refusal.gpu = facts.gpus.devices.front().attributes;
    findings.push_back(
        {.id = FindingId::kGpuArchMismatch, .likelihood = likelihood::kProven, .cause = refusal});
  }
  return findings;
}

}  // namespace peakgate
