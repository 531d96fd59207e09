#include <algorithm>
#include <functional>

#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "diagnosis/rules.h"

namespace peakgate {
namespace {

// Below this share of the time, a flaw in some functions explains little.
constexpr double kTellingTimeShare = 0.25;

cause::HotFunctions HotWhere(const ModuleFacts& module,
                             const std::function<bool(const FunctionFacts&)>& holds) {
  cause::HotFunctions group;
  for (const FunctionFacts& function : module.hot_functions) {
    if (!holds(function)) continue;
    group.time_share += function.time_share;
    if (++group.functions.count <= 3) group.functions.examples.push_back(function.name);
  }
  return group;
}

std::string LastFlagLike(const std::string& flags, std::string_view filter) {
  std::string last;
  for (const std::string& flag : Split(ReplaceAll(flags, ";", " "), ' ')) {
    // A filter's dash starts its negative part.
    if (MatchesFilter(ReplaceAll(flag, "-", "_"), filter)) last = flag;
  }
  return last;
}

// Nothing where it is optimised, or the workload does not run what is not.
std::optional<cause::UnoptimizedCode> JudgeOptimization(const ModuleFacts& module,
                                                        const ProgramFacts& program) {
  const bool whole = IsUnoptimized(module);
  std::optional<cause::HotFunctions> hot;
  if (program.traced && module.code.functions > 0) {
    // A function that only passes its arguments on is too short to show it by itself.
    constexpr int kMostForwardingInstructions = 16;
    hot = HotWhere(module, [&](const FunctionFacts& function) {
      return function.unoptimized || (whole && function.has_frame && !function.has_loop &&
                                      function.instructions <= kMostForwardingInstructions);
    });
  }
  if (hot ? hot->time_share < kTellingTimeShare : !whole) return std::nullopt;
  return cause::UnoptimizedCode{module, hot, LastFlagLike(program.flags_asked, "_O*")};
}

// The flag that asks for AVX or wider, if one does and none after it takes that back.
std::string WideFlagIn(const std::string& flags) {
  if (LastFlagLike(flags, "_mno_avx:_mavx*:_mfma") == "-mno-avx") return "";
  std::string architecture = LastFlagLike(flags, "_march=*");
  if (MatchesFilter(ReplaceAll(architecture, "-", "_"),
                    "*=native:*=x86_64_v3:*=x86_64_v4:*bridge:*well:*lake*:*rapids:*=znver*:"
                    "*=core_avx*")) {
    return architecture;
  }
  return LastFlagLike(flags, "_mavx:_mavx2:_mavx512f:_mfma:_xHost");
}

// As GCC's clones, Highway and most hand-written dispatch name their fall-backs.
bool IsDispatchVariant(const FunctionFacts& function) {
  return MatchesFilter(function.name, "*.default*:*N_SSE*:*N_SSSE3*:*N_EMU128*:*N_SCALAR*");
}

// Then a program's own loops are more likely its set-up and its checks.
bool HandsWorkToLibraries(const ModuleFacts& module, const ProgramFacts& program) {
  return std::any_of(program.modules.begin(), program.modules.end(), [&](const ModuleFacts& other) {
    return (&other == &module || module.is_program) &&
           (other.blas || other.gpu_runtime || other.code.wide_loops.count > 0);
  });
}

// A project that builds one library for the CPU has put its kernels there, and keeps the others
// portable.
bool KernelsAreElsewhere(const ProgramFacts& program) {
  return program.serves_wide_library ||
         std::any_of(program.modules.begin(), program.modules.end(), [](const ModuleFacts& other) {
           return !other.is_program && other.origin == Origin::kOwn &&
                  other.code.wide_loops.count > 0;
         });
}

// Nothing where the code is as wide as it need be. Sets `hot` for a traced workload.
std::optional<Severity> JudgeWidth(const ModuleFacts& module, const ProgramFacts& program,
                                   bool asked_for_more, std::optional<cause::HotFunctions>& hot) {
  if (program.traced) {
    const auto narrow = [&](LoopWork least) {
      return HotWhere(module, [&](const FunctionFacts& function) {
        return function.isa == VectorIsa::kSse && function.work >= least &&
               !IsDispatchVariant(function);
      });
    };
    hot = narrow(LoopWork::kLight);
    if (hot->time_share < kTellingTimeShare) return std::nullopt;
    const bool heavy = narrow(LoopWork::kHeavy).time_share >= kTellingTimeShare;
    return heavy || asked_for_more ? Severity::kSerious : Severity::kNote;
  }
  const CodeFacts& code = module.code;
  // Wide loops beside narrow ones are run-time dispatch.
  if (code.narrow_loops.count == 0 || code.wide_loops.count > 0) return std::nullopt;
  // Any large program has a stray loop or two, in a progress meter or a hash.
  const bool typical = module.holds_peakgate || 400 * code.narrow_loops.count >= code.functions;
  const bool serious =
      module.origin == Origin::kOwn && !KernelsAreElsewhere(program) &&
      (asked_for_more || (code.complete && typical && !HandsWorkToLibraries(module, program)));
  return serious ? Severity::kSerious : Severity::kNote;
}

bool HasOwnWideCode(const ProgramFacts& program) {
  return std::any_of(program.modules.begin(), program.modules.end(), [](const ModuleFacts& module) {
    return module.origin == Origin::kOwn && module.code.isa > VectorIsa::kSse;
  });
}

}  // namespace

Findings FindUnoptimizedBuild(const Facts& facts) {
  Findings findings;
  const auto add = [&](cause::OfCode seen, bool serious = true) {
    findings.push_back({.id = FindingId::kUnoptimizedBuild,
                        .severity = serious ? Severity::kSerious : Severity::kNote,
                        .likelihood = likelihood::kDominant,
                        .cause = std::move(seen)});
  };
  for (const ModuleFacts& module : facts.program.modules) {
    if (module.gpu_code_is_for_debugging) add(cause::GpuDebugCode{module});
    if (IsCold(module, facts.program)) continue;
    if (const auto unoptimized = JudgeOptimization(module, facts.program)) {
      // Without a trace, nothing says that a dependency's code runs at all, or that the host code
      // beside a GPU's kernels matters.
      add(*unoptimized,
          facts.program.traced || (module.origin == Origin::kOwn && module.gpu_code.empty()));
    }
    if (!module.instrumentation.empty()) add(cause::InstrumentedCode{module});
  }
  return findings;
}

Findings FindNarrowIsa(const Facts& facts) {
  const VectorIsa cpu = WidestIsa(facts.host.machine);
  if (cpu < VectorIsa::kAvx2) return {};
  Findings findings;
  for (const ModuleFacts& module : facts.program.modules) {
    // A BLAS has its own rule, and a distribution must build for every CPU.
    if (module.origin == Origin::kSystem || (module.blas && !module.is_program)) continue;
    const std::string flag =
        module.origin == Origin::kOwn ? WideFlagIn(facts.program.flags_asked) : "";
    std::optional<cause::HotFunctions> hot;
    const std::optional<Severity> severity = JudgeWidth(module, facts.program, !flag.empty(), hot);
    if (!severity) continue;
    findings.push_back(
        {.id = FindingId::kNarrowIsa,
         .severity = *severity,
         .likelihood =
             flag.empty() && !facts.program.traced ? likelihood::kPossible : likelihood::kLikely,
         .cause = cause::NarrowLoops{module, hot, cpu, flag, HasOwnWideCode(facts.program)}});
  }
  return findings;
}

}  // namespace peakgate
