#include "diagnosis/bearing.h"

#include <algorithm>
#include <initializer_list>

#include "diagnosis/rules.h"

namespace peakgate {
namespace {

using Id = FindingId;

bool IsOneOf(const Finding& finding, std::initializer_list<Id> ids) {
  return std::find(ids.begin(), ids.end(), finding.id) != ids.end();
}

bool HasFinding(const Findings& findings, Id id, Severity least = Severity::kSerious) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.id == id && finding.severity >= least;
  });
}

bool IsAboutTheHost(const Finding& finding) {
  return IsOneOf(finding, {Id::kUnoptimizedBuild, Id::kNarrowIsa, Id::kBlasFallbackKernel,
                           Id::kOversubscription, Id::kCpuContended});
}

bool IsAboutTheMachinesState(const Finding& finding) {
  return IsOneOf(finding,
                 {Id::kCpuContended, Id::kGpuOccupied, Id::kGpuThrottled, Id::kPcieDegraded});
}

bool RunsWideCode(const Facts& facts) {
  for (const ModuleFacts& module : facts.program.modules) {
    for (const FunctionFacts& function : module.hot_functions) {
      if (module.origin != Origin::kSystem && function.isa >= VectorIsa::kAvx) return true;
    }
  }
  return false;
}

int BusyThreadsOf(const Facts& facts) {
  return facts.workload ? CompetingThreads(*facts.workload) : 1;
}

}  // namespace

Findings BearingOnCpu(Findings findings) {
  std::erase_if(findings, [](const Finding& finding) { return !IsAboutTheHost(finding); });
  return findings;
}

GpuPart GpuPartOf(std::string_view assertion, const Description& description) {
  if (assertion == "EXPECT_DEVICE_BUSY") return GpuPart::kFeeding;
  if (assertion == "EXPECT_PEAK_FLOPS") return GpuPart::kKernels;
  if (assertion != "EXPECT_PEAK_BANDWIDTH" && assertion != "EXPECT_ROOFLINE") return GpuPart::kAny;
  if (description.level.value_or(Level::kMemory) <= Level::kMemory) return GpuPart::kKernels;
  return assertion == "EXPECT_ROOFLINE" ? GpuPart::kAny : GpuPart::kLink;
}

Findings BearingOnGpu(Findings findings, GpuPart part) {
  const auto host_bound = std::find_if(findings.begin(), findings.end(), [](const Finding& found) {
    return found.id == Id::kHostBound;
  });
  const double most_for_host = host_bound == findings.end() ? 0 : 0.99 * host_bound->likelihood;
  std::erase_if(findings, [&](const Finding& finding) {
    if (IsAboutTheHost(finding)) return most_for_host == 0;
    if (finding.id == Id::kPcieDegraded) return part == GpuPart::kKernels;
    // Slow kernels make a GPU busier, not idler.
    return IsOneOf(finding, {Id::kGpuThrottled, Id::kGpuArchMismatch}) &&
           (part == GpuPart::kLink || part == GpuPart::kFeeding);
  });
  for (Finding& finding : findings) {
    if (IsAboutTheHost(finding)) finding.likelihood = std::min(finding.likelihood, most_for_host);
  }
  return findings;
}

Findings BearingOnGpuFault(Findings findings, bool lacks_room) {
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.id == Id::kGpuOccupied) return !lacks_room;
    return !IsOneOf(finding, {Id::kGpuUnavailable, Id::kGpuArchMismatch});
  });
  return findings;
}

Findings BearingOnNoise(Findings findings) {
  std::erase_if(findings, [](const Finding& finding) {
    return !IsOneOf(
        finding, {Id::kCpuContended, Id::kOversubscription, Id::kGpuOccupied, Id::kGpuThrottled});
  });
  return findings;
}

Findings BearingOnRecord(Findings findings, const std::vector<Difference>& changes) {
  using Kind = Difference::Kind;
  const auto changed = [&](Kind kind, std::string_view name = "") {
    return std::any_of(changes.begin(), changes.end(), [&](const Difference& change) {
      return change.kind == kind && change.what.find(name) != std::string::npos;
    });
  };
  std::erase_if(findings, [&](const Finding& finding) {
    switch (finding.id) {
      case Id::kUnoptimizedBuild:
        return !changed(Kind::kCompiledCode, "optimisation");
      case Id::kNarrowIsa:
        return !changed(Kind::kCompiledCode, "instruction set");
      case Id::kGpuArchMismatch:
        return !changed(Kind::kCompiledCode, "GPU");
      case Id::kBlasFallbackKernel:
        return !changed(Kind::kBlas);
      case Id::kOversubscription:
        return !changed(Kind::kVariable, "THREAD");
      default:
        return !IsAboutTheMachinesState(finding) && finding.id != Id::kHostBound;
    }
  });
  return findings;
}

Findings BearingOnReplay(Findings today, const Facts& facts, const Findings& baseline,
                         const Facts& baseline_facts) {
  std::erase_if(today, [&](const Finding& finding) {
    if (IsAboutTheMachinesState(finding)) return true;
    if (finding.id == Id::kOversubscription &&
        BusyThreadsOf(facts) >= 1.5 * BusyThreadsOf(baseline_facts)) {
      return false;
    }
    // New code with loops is no loss of an instruction set.
    if (finding.id == Id::kNarrowIsa && !RunsWideCode(baseline_facts)) return true;
    return HasFinding(baseline, finding.id, finding.severity);
  });
  for (Finding& finding : today) {
    // It came with the slowdown, which is more than is known of it elsewhere.
    if (finding.id != Id::kOversubscription) {
      finding.severity = Severity::kSerious;
      finding.likelihood = std::max(finding.likelihood, likelihood::kDominant);
    }
  }
  return today;
}

void WeighContention(Findings& findings, const Facts& facts) {
  constexpr double kMostForContention = (likelihood::kLikely + likelihood::kPossible) / 2;
  double contention = 0;
  for (Finding& finding : findings) {
    if (finding.id != Id::kCpuContended) continue;
    finding.likelihood = std::min(finding.likelihood, kMostForContention);
    if (finding.severity == Severity::kSerious)
      contention = std::max(contention, finding.likelihood);
  }
  if (contention == 0 || BusyThreadsOf(facts) > facts.host.machine.usable_cores) return;
  for (Finding& finding : findings) {
    if (finding.id == Id::kOversubscription) {
      finding.likelihood = std::min(finding.likelihood, 0.99 * contention);
    }
  }
}

}  // namespace peakgate
