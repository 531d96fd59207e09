#include <algorithm>

#include "core/settings/spelling.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

std::string ListedFunctions(const FunctionGroup& group) {
  return ListInWords(group.examples, group.count);
}

std::string ShareOfTime(const cause::HotFunctions& hot) {
  return FormatShare(std::min(hot.time_share, 1.0));
}

std::string CompiledWith(const ModuleFacts& module) {
  return module.flags.empty() ? "" : fmt::format(" Its debug information says: {}.", module.flags);
}

Words Word(const cause::ReferenceBlas& cause) {
  return Say(
      fmt::format("The BLAS in {} is the reference BLAS: plain loops, many times slower than a "
                  "tuned one.",
                  cause.module.path.string()),
      cause.module.is_of_conda
          ? "conda install -c conda-forge 'libblas=*=*openblas'"
          : fmt::format("Link OpenBLAS (-lopenblas), and keep this folder out of the library path. "
                        "On Debian or Ubuntu: sudo apt install libopenblas-dev && sudo "
                        "update-alternatives --config libblas.so.3-{}-linux-gnu",
                        cause.architecture));
}

Words Word(const cause::OldBlasKernel& cause) {
  const char* sse = LowerCase(cause.blas.kernel) == "prescott" ? "SSE3" : "SSE";
  const std::string text = fmt::format(
      "{} runs its {} ({}) kernel on a CPU with {}.", cause.blas.name, cause.blas.kernel,
      cause.isa == VectorIsa::kSse ? sse : NameOf(cause.isa), NameOf(cause.cpu));
  if (cause.forced) {
    return Say(
        fmt::format("{} OPENBLAS_CORETYPE={} is set.", text, *cause.forced),
        fmt::format("Unset OPENBLAS_CORETYPE, or set OPENBLAS_CORETYPE={}.", cause.best_kernel));
  }
  return Say(text,
             cause.blas.picks_kernel_at_run_time
                 ? fmt::format("Upgrade OpenBLAS, or set OPENBLAS_CORETYPE={}.", cause.best_kernel)
                 : "This build of it has no other kernel. Rebuild it with: make DYNAMIC_ARCH=1");
}

Words Word(const cause::GpuDebugCode& cause) {
  return Say(
      fmt::format("The GPU code in {} is compiled with -G, which turns its optimisation off.",
                  NameOf(cause.module)),
      "Remove -G from nvcc's flags; -lineinfo keeps the line numbers at no cost.");
}

std::string SignsOf(const cause::UnoptimizedCode& cause) {
  const std::string name = NameOf(cause.module);
  if (cause.hot) {
    return fmt::format(
        "{} of the time goes to code in {} that is compiled without optimisation: {}.",
        ShareOfTime(*cause.hot), name, ListedFunctions(cause.hot->functions));
  }
  const CodeFacts& code = cause.module.code;
  if (code.functions == 0) return name + " is compiled without optimisation.";
  const FunctionGroup& group =
      code.unoptimized_loops.count > 0 ? code.unoptimized_loops : code.unoptimized;
  return fmt::format(
      "{} is compiled without optimisation: every variable lives on the stack in {} of its {}, "
      "such as {}.",
      name, code.unoptimized.count, FormatCount(code.functions, "function"),
      ListInWords(group.examples));
}

std::string FixFor(const cause::UnoptimizedCode& cause) {
  const std::string& level = cause.level_asked;
  if (cause.module.origin != Origin::kOwn)
    return "Use a Release build of it, or rebuild it with -O2.";
  if (level.empty()) return "Configure with -DCMAKE_BUILD_TYPE=Release, or compile with -O2.";
  if (level == "-O0") return "Remove -O0 from the flags, or put -O2 after it.";
  return fmt::format(
      "{} was asked for, but did not reach this code. Look for -O0 or a compiler wrapper in: "
      "cmake --build build --clean-first --verbose",
      level);
}

Words Word(const cause::UnoptimizedCode& cause) {
  return Say(SignsOf(cause) + CompiledWith(cause.module), FixFor(cause));
}

Words Word(const cause::InstrumentedCode& cause) {
  const std::set<std::string>& kinds = cause.module.instrumentation;
  std::set<std::string> flags;
  for (const std::string& kind : kinds) {
    flags.insert(kind == "coverage"           ? "--coverage"
                 : kind == "gprof"            ? "-pg"
                 : kind == "function tracing" ? "-finstrument-functions"
                                              : "-fsanitize=...");
  }
  return Say(
      fmt::format("{} is built with {}.", NameOf(cause.module),
                  ListInWords({kinds.begin(), kinds.end()})),
      fmt::format("Measure a build without {}: cmake -B build-release -DCMAKE_BUILD_TYPE=Release",
                  ListInWords({flags.begin(), flags.end()})));
}

std::string FixFor(const cause::NarrowLoops& cause) {
  const std::string& flag = cause.flag_asked;
  if (flag.empty()) {
    return cause.module.origin == Origin::kOwn
               ? "Compile with -march=native (-DCMAKE_CXX_FLAGS=-march=native), or for any recent "
                 "CPU with -march=x86-64-v3."
               : "Rebuild it with -march=native, or use a build for this CPU.";
  }
  if (cause.flag_reached_other_code) {
    return fmt::format(
        "Give it to this code's target too: target_compile_options(<target> PRIVATE {})", flag);
  }
  return flag == "-march=native"
             ? "Under Nix, set NIX_ENFORCE_NO_NATIVE=0. Or name an instruction set level, which "
               "compiler wrappers do not remove: -march=x86-64-v3."
             : fmt::format("See what the compiler gets: c++ {} -### -c -x c++ /dev/null", flag);
}

Words Word(const cause::NarrowLoops& cause) {
  const ModuleFacts& module = cause.module;
  std::string text = cause.hot ? fmt::format("{} of the time goes to loops in {} ({}) that",
                                             ShareOfTime(*cause.hot), NameOf(module),
                                             ListedFunctions(cause.hot->functions))
                               : fmt::format("The arithmetic loops in {} ({})", NameOf(module),
                                             ListedFunctions(module.code.narrow_loops));
  text += fmt::format(" are compiled for SSE2, on a CPU with {}.", NameOf(cause.cpu));
  if (!cause.flag_asked.empty()) {
    text +=
        fmt::format(" {} was asked for, but {}.", cause.flag_asked,
                    cause.flag_reached_other_code
                        ? "reached only other code"
                        : "had no effect: a compiler wrapper dropped it, or a later flag undid it");
  }
  return Say(text + CompiledWith(module), FixFor(cause));
}

}  // namespace

Words WordCode(const cause::OfCode& cause) {
  return std::visit([](const auto& one) { return Word(one); }, cause);
}

}  // namespace peakgate
