#include <algorithm>
#include <charconv>

#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "diagnosis/rules.h"
#include "machine/gpu/datasheet.h"
#include "machine/gpu/vendor_traits.h"

namespace peakgate {
namespace {

Finding Unavailable(cause::OfGpuAccess seen) {
  return {.id = FindingId::kGpuUnavailable,
          .likelihood = likelihood::kProven,
          .cause = std::move(seen)};
}

bool KeepsGpuFromUse(const GpuFault& fault) {
  using Kind = GpuFault::Kind;
  return fault.kind != Kind::kOutOfMemory && fault.kind != Kind::kNoCode &&
         fault.kind != Kind::kRuntimeError;
}

std::vector<GpuProcess> OtherUsersOf(const GpuDevice& device, bool graphics) {
  std::vector<GpuProcess> others = device.before.processes.value_or(std::vector<GpuProcess>());
  const bool found_self =
      std::erase_if(others, [](const auto& one) { return one.is_this_process; }) > 0;
  std::erase_if(others, [&](const GpuProcess& one) { return one.graphics != graphics; });
  // In a container, this process is listed under the host's number.
  if (!graphics && device.before_includes_this_process && !found_self && others.size() == 1) {
    return {};
  }
  return others;
}

int MajorOf(const std::string& version) {
  int major = 0;
  std::from_chars(version.data(), version.data() + version.size(), major);
  return major;
}

// What a survey shows, where no runtime has tried.
void JudgeGpuAccess(const Facts& facts, Findings& findings) {
  const GpuFacts& gpus = facts.gpus;
  for (const Vendor vendor : facts.wanted_gpus) {
    if (std::any_of(gpus.devices.begin(), gpus.devices.end(), [&](const GpuDevice& one) {
          return one.attributes.vendor == vendor && one.hidden_by != kHiddenByJob;
        })) {
      continue;
    }
    const GpuStack* stack = gpus.StackOf(vendor);
    const bool has_driver = stack != nullptr && !stack->driver_version.empty();
    const bool is_withheld =
        std::any_of(gpus.devices.begin(), gpus.devices.end(),
                    [&](const GpuDevice& one) { return one.attributes.vendor == vendor; });
    findings.push_back(Unavailable(cause::NoGpu{vendor, has_driver, is_withheld}));
    // A program for both vendors needs one.
    if (facts.wanted_gpus.size() > 1 && !gpus.devices.empty()) findings.pop_back();
  }
  for (const GpuDevice& device : gpus.devices) {
    if (!device.hidden_by.empty()) continue;
    if (device.before.compute_mode == ComputeMode::kProhibited) {
      findings.push_back(Unavailable(cause::BarredGpu{device.attributes}));
    } else if (device.before.compute_mode == ComputeMode::kExclusiveProcess && !device.under_load &&
               !OtherUsersOf(device, false).empty()) {
      findings.push_back(Unavailable(cause::BarredGpu{.gpu = device.attributes, .is_held = true}));
    }
  }
}

// Any driver serves all the runtimes of its major version.
void JudgeCudaVersions(const Facts& facts, Findings& findings) {
  const GpuStack* stack = facts.gpus.StackOf(Vendor::kNvidia);
  const int served = stack == nullptr ? 0 : MajorOf(stack->driver_api_version);
  // A runtime that started has been served, as through NVIDIA's compatibility package.
  if (served == 0 || !stack->runtime_version.empty()) return;
  for (const ModuleFacts& module : facts.program.modules) {
    if (module.cuda_major <= served) continue;
    findings.push_back(Unavailable(cause::OldDriver{module, *stack}));
    return;
  }
}

void JudgeGpuLibraries(const ProgramFacts& program, Findings& findings) {
  for (const MissingLibrary& library : program.missing_libraries) {
    if (std::none_of(AllVendors().begin(), AllVendors().end(), [&](const VendorTraits* traits) {
          return MatchesFilter(library.name, traits->libraries);
        })) {
      continue;
    }
    findings.push_back(Unavailable(library));
  }
  const ModuleFacts* first = nullptr;
  for (const ModuleFacts& module : program.modules) {
    if (module.cudnn_version.empty()) continue;
    if (first == nullptr) first = &module;
    const std::string a = first->cudnn_version + ".";
    const std::string b = module.cudnn_version + ".";
    if (a.starts_with(b) || b.starts_with(a)) continue;
    findings.push_back(Unavailable(cause::MixedCudnn{*first, module}));
    return;
  }
}

// What may be in use on an idle GPU. Without a figure for the driver's reserve, that is part of it.
double IdleBytes(const GpuDevice& device) {
  constexpr double kMib = 1 << 20;
  if (device.before.memory_reserved_bytes) return 64 * kMib;
  return std::max(256 * kMib, 0.015 * static_cast<double>(device.attributes.memory_bytes));
}

std::optional<Finding> JudgeOccupancy(const GpuDevice& device) {
  const GpuState& state = device.before;
  Finding finding{.id = FindingId::kGpuOccupied, .likelihood = likelihood::kLikely};
  const auto used = static_cast<double>(state.memory_used_bytes.value_or(0));
  if (const auto users = OtherUsersOf(device, false); !users.empty()) {
    finding.cause = cause::OccupiedGpu{device, users};
  } else if (const auto displays = OtherUsersOf(device, true); !displays.empty()) {
    finding.severity = Severity::kNote;
    finding.likelihood = likelihood::kRemote;
    finding.cause = cause::OccupiedGpu{device, displays};
  } else if (used > IdleBytes(device) && !device.before_includes_this_process && !state.mig &&
             !SharesHostMemory(device.attributes) &&
             state.processes.value_or(std::vector<GpuProcess>()).empty()) {
    finding.likelihood = likelihood::kPossible;
    finding.cause = cause::OccupiedGpu{device};
    // A desktop that the driver does not list holds a part of the memory.
    if (!TraitsOf(device.attributes.vendor).lists_graphics_processes &&
        used < 0.2 * static_cast<double>(device.attributes.memory_bytes)) {
      finding.severity = Severity::kNote;
    }
  } else {
    return std::nullopt;
  }
  return finding;
}

}  // namespace

Findings FindGpuUnavailable(const Facts& facts) {
  Findings findings;
  const std::optional<GpuFault>& fault = facts.gpus.fault;
  if (!fault) {
    JudgeGpuAccess(facts, findings);
  } else if (KeepsGpuFromUse(*fault)) {
    findings.push_back(Unavailable(cause::RuntimeFault{*fault}));
  }
  JudgeCudaVersions(facts, findings);
  JudgeGpuLibraries(facts.program, findings);
  return findings;
}

Findings FindGpuOccupied(const Facts& facts) {
  Findings findings;
  for (const GpuDevice& device : facts.gpus.devices) {
    if (!device.hidden_by.empty()) continue;
    if (auto finding = JudgeOccupancy(device)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace peakgate
