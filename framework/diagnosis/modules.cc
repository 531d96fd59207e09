#include "diagnosis/modules.h"

#include "core/system/text.h"

namespace peakgate {

std::string NameOf(const ModuleFacts& module) { return Printable(module.path.filename().native()); }

const ModuleFacts* BlasInUse(const ProgramFacts& program) {
  const ModuleFacts* chosen = nullptr;
  // The loader takes the first. Time outranks that, since each plug-in may bring its own.
  for (const ModuleFacts& module : program.modules) {
    if (module.blas && (chosen == nullptr || module.time_share > chosen->time_share)) {
      chosen = &module;
    }
  }
  return chosen;
}

bool IsUnoptimized(const ModuleFacts& module) {
  const CodeFacts& code = module.code;
  if (code.functions == 0) {
    // GCC notes every flag, so no -O among them is -O0.
    std::string level = module.compiler.starts_with("GNU") && !module.flags.empty() ? "-O0" : "";
    for (const std::string& flag : Split(module.flags, ' ')) {
      if (flag.starts_with("-O")) level = flag;
    }
    return level == "-O0";
  }
  if (code.has_unoptimized_work) return true;
  // A few functions in a thousand of an optimised program look unoptimised.
  if (code.unoptimized_loops.count > 0) return 50 * code.unoptimized.count >= code.functions;
  // nvcc leaves its launch stubs unoptimised by default, and kernels are no slower for it.
  return 3 * code.unoptimized.count >= code.functions && !module.gpu_runtime;
}

bool IsCold(const ModuleFacts& module, const ProgramFacts& program) {
  constexpr double kLeastShare = 0.1;
  return program.traced && module.time_share < kLeastShare;
}

VectorIsa WidestIsa(const Machine& machine) {
  if (machine.architecture != "x86_64") return VectorIsa::kNone;
  const std::string widest =
      machine.instruction_sets.empty() ? "" : machine.instruction_sets.back();
  if (widest == "AVX-512") return VectorIsa::kAvx512;
  if (widest == "AVX2") return VectorIsa::kAvx2;
  return widest == "AVX" ? VectorIsa::kAvx : VectorIsa::kSse;
}

}  // namespace peakgate
