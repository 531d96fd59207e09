#include "core/settings/spelling.h"
#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "diagnosis/rules.h"

namespace peakgate {
namespace {

// kNone for a kernel that is newer than this list, or not for x86-64.
VectorIsa IsaOfKernel(const std::string& kernel) {
  const std::string name = LowerCase(kernel);
  if (MatchesFilter(name,
                    "katmai:coppermine:northwood:prescott:banias:atom:core2:penryn:dunnington:"
                    "nehalem:athlon:opteron*:barcelona:bobcat:nano:generic")) {
    return VectorIsa::kSse;
  }
  if (MatchesFilter(name, "sandybridge:bulldozer:piledriver:steamroller")) return VectorIsa::kAvx;
  if (MatchesFilter(name, "haswell:zen")) return VectorIsa::kAvx2;
  return VectorIsa::kNone;
}

const char* BestKernel(const Machine& machine) {
  const VectorIsa cpu = WidestIsa(machine);
  if (cpu == VectorIsa::kAvx512) return "SkylakeX";
  if (cpu == VectorIsa::kAvx) return "Sandybridge";
  return machine.cpu_model.starts_with("AMD") ? "Zen" : "Haswell";
}

std::optional<Finding> JudgeOpenBlas(const BlasFacts& blas, const Facts& facts) {
  const auto variable = facts.variables.find("OPENBLAS_CORETYPE");
  const bool forced = variable != facts.variables.end() && blas.picks_kernel_at_run_time;
  const std::string kernel = blas.kernel.empty() && forced ? variable->second : blas.kernel;
  const Machine& machine = facts.host.machine;
  const VectorIsa isa = IsaOfKernel(kernel);
  const VectorIsa cpu = WidestIsa(machine);
  if (isa == VectorIsa::kNone || isa >= cpu) return std::nullopt;

  // Zen 4 runs a 512-bit operation in two halves, so AVX2 reaches the same peak.
  const bool as_fast =
      isa == VectorIsa::kAvx2 && MatchesPattern(machine.cpu_model, "*(family 25,*");
  const bool may_be_unused = facts.program.is_machine_default && !forced;
  cause::OldBlasKernel seen{blas, isa, cpu, std::nullopt, BestKernel(machine)};
  seen.blas.kernel = kernel;
  if (forced) seen.forced = variable->second;
  return Finding{.id = FindingId::kBlasFallbackKernel,
                 .severity = as_fast || may_be_unused ? Severity::kNote : Severity::kSerious,
                 .likelihood = as_fast ? likelihood::kRemote : likelihood::kDominant,
                 .cause = std::move(seen)};
}

}  // namespace

Findings FindBlasFallbackKernel(const Facts& facts) {
  const ModuleFacts* module = BlasInUse(facts.program);
  if (module == nullptr || !module->blas || IsCold(*module, facts.program)) return {};
  if (module->blas->kind == BlasFacts::Kind::kReference) {
    return {{.id = FindingId::kBlasFallbackKernel,
             .severity = facts.program.is_machine_default ? Severity::kNote : Severity::kSerious,
             .likelihood = likelihood::kDominant,
             .cause = cause::ReferenceBlas{*module, facts.host.machine.architecture}}};
  }
  if (module->blas->kind != BlasFacts::Kind::kOpenBlas) return {};
  const std::optional<Finding> finding = JudgeOpenBlas(*module->blas, facts);
  return finding ? Findings{*finding} : Findings();
}

}  // namespace peakgate
