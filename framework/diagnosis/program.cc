#include "diagnosis/program.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/binaries/blas_kernel.h"
#include "diagnosis/binaries/code_survey.h"
#include "diagnosis/binaries/contents.h"
#include "diagnosis/binaries/gpu_code.h"
#include "elf/libraries.h"
#include "elf/loader.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// Decoding takes about 60 ms a MiB.
constexpr std::uint64_t kCodeBytesInAll = std::uint64_t{8} << 20;
constexpr std::uint64_t kFewestCodeBytes = std::uint64_t{64} << 10;

// Runtimes and peakgate's dependencies are often copied beside a program.
bool IsRuntimeLibrary(const fs::path& library) {
  // A filter's dash starts its negative part.
  const std::string name = ReplaceAll(library.filename(), "-", ".");
  return IsPreloadLibrary(library) ||
         MatchesFilter(
             name,
             "ld.*:libc.*:libm.*:libmvec.*:libpthread.*:libdl.*:librt.*:libgcc_s.*:libstdc++.*:"
             "libc++*:"
             "libgfortran.*:libquadmath.*:libgomp.*:libomp.*:libiomp5.*:lib?san.*:libubsan.*:"
             "libclang_rt.*"
             ":"
             "libcuda.*:libcudart.*:libcublas*:libcudnn*:libcufft*:libcurand.*:libcusolver*:"
             "libcusparse*:"
             "libnccl.*:libnvidia.*:libnvrtc*:libnvJitLink.*:libamdhip64.*:libamd_comgr.*:libhsa*:"
             "librocblas.*:libhipblas*:libmkl_*:libblas.*:libcblas.*:"
             "libopenblas*:libscipy_openblas*:liblapack.*:"
             "libgtest*:libgmock*:libbenchmark.*:libgit2.*:libhwloc.*:libhwy.*");
}

bool IsInstalledDependency(const fs::path& library, const ElfFile& elf) {
  // Packaging moves the symbols into a file of their own. This finds a copy beside a program too.
  if (!elf.has_symbol_table() && !elf.Section(".gnu_debuglink").empty()) return true;
  std::error_code ignored;
  const fs::path file = fs::weakly_canonical(library, ignored);
  return MatchesFilter(file.native(), "/usr/local/*:/opt/*:/nix/store/*:*/site?packages/*") ||
         IsInPackageEnvironment(file);
}

Origin OriginOf(const fs::path& file, const ElfFile& elf, const Suite& suite) {
  const auto is_file = [&](const fs::path& other) {
    std::error_code ignored;
    return fs::equivalent(file, other, ignored);
  };
  if (std::any_of(suite.libraries.begin(), suite.libraries.end(), is_file)) return Origin::kOwn;
  if (IsInSystemFolder(file) || IsRuntimeLibrary(file)) return Origin::kSystem;
  if (is_file(suite.executable)) return Origin::kOwn;
  // Without CMake's word, what lies in no package's folder is taken for the user's.
  const bool own =
      HasProject(suite) ? BelongsToProject(file, suite) : !IsInstalledDependency(file, elf);
  return own ? Origin::kOwn : Origin::kThirdParty;
}

std::string AskForKernel(const ModuleFacts& module, const Inspection& inspection) {
  if (module.is_program) return Printable(inspection.own_blas_kernel);
  if (inspection.blas == BlasQuestion::kNever) return "";
  if (inspection.blas == BlasQuestion::kSystemLibraries && !IsSafeToLoad(module.path)) return "";
  // The file that was checked, wherever the link to it may point by now.
  return KernelOfOpenBlas(fs::canonical(module.path), TuningVariables(inspection.variables));
}

class Inspector {
 public:
  explicit Inspector(const Inspection& inspection) : inspection_(inspection) {
    if (!inspection.hot_spots) return;
    for (const HotSpot& spot : *inspection.hot_spots) {
      std::error_code ignored;
      time_shares_[fs::weakly_canonical(spot.file, ignored)][spot.address] += spot.time_share;
    }
  }

  // Throws Error for a file that cannot be read.
  ModuleFacts Inspect(const fs::path& path, bool is_subject) {
    const ElfFile file(path);
    ModuleFacts module{.path = path,
                       .origin = OriginOf(path, file, inspection_.suite),
                       .is_program = is_subject && file.is_program()};
    const std::map<std::uint64_t, double>& shares = time_shares_[fs::canonical(path)];
    for (const auto& [address, share] : shares) module.time_share += share;
    RecognizeContents(file, module);
    std::error_code absent;
    module.is_of_conda = module.blas && fs::exists(path.parent_path() / "../conda-meta", absent);
    if (is_subject || module.origin != Origin::kSystem) {
      // Each takes half of what is left at most, so that the whole has a bound.
      const std::uint64_t decoded =
          SurveyCode(file, shares, std::max(code_bytes_left_ / 2, kFewestCodeBytes), module);
      code_bytes_left_ -= std::min(code_bytes_left_, decoded);
    }
    if (is_subject || module.origin == Origin::kOwn || inspection_.all_gpu_code) {
      ReadCudaCode(file.Section(".nv_fatbin"), module);
      ReadHipCode(file.Section(".hip_fatbin"), module);
    }
    if (module.blas && module.blas->kind == BlasFacts::Kind::kOpenBlas) {
      module.blas->kernel = AskForKernel(module, inspection_);
      if (module.blas->kernel.empty()) {
        module.notes.emplace_back(
            "It picks its kernel at run time, and it was not run. To see which one, run the "
            "program with OPENBLAS_VERBOSE=2.");
      }
    }
    return module;
  }

 private:
  const Inspection& inspection_;
  std::map<fs::path, std::map<std::uint64_t, double>> time_shares_;
  std::uint64_t code_bytes_left_ = kCodeBytesInAll;
};

}  // namespace

const char* NameOf(VectorIsa isa) {
  switch (isa) {
    case VectorIsa::kNone:
      return "no vector instructions";
    case VectorIsa::kSse:
      return "SSE2";
    case VectorIsa::kAvx:
      return "AVX";
    case VectorIsa::kAvx2:
      return "AVX2";
    case VectorIsa::kAvx512:
      return "AVX-512";
  }
  return "";
}

ProgramFacts InspectProgram(const Inspection& inspection, const std::vector<fs::path>& libraries) {
  Inspector inspector(inspection);
  ProgramFacts program{.flags_asked = std::string(Trim(inspection.suite.flags)),
                       .traced = inspection.hot_spots.has_value()};
  const Suite& suite = inspection.suite;
  fs::path file = !IsCommandLine(suite) ? suite.executable : inspection.program;
  if (file.empty() && suite.builds_program) file = suite.arguments.front();
  // Of a script, only what it loads is known.
  program.modules.push_back(file.empty()
                                ? ModuleFacts{.path = suite.only_test, .origin = Origin::kSystem}
                                : inspector.Inspect(file, true));
  std::set<fs::path> seen = {fs::weakly_canonical(file)};
  for (const fs::path& library : libraries) {
    std::error_code gone;
    const fs::path real = fs::canonical(library, gone);
    if (gone || !seen.insert(real).second) continue;
    try {
      program.modules.push_back(inspector.Inspect(library, false));
    } catch (const Error& error) {
      program.modules.push_back(
          {.path = library, .origin = Origin::kThirdParty, .damage = error.what()});
    }
  }
  return program;
}

ProgramFacts InspectProgram(const Inspection& inspection) {
  LinkedLibraries libraries =
      FindLinkedLibraries(inspection.suite.executable, inspection.variables);
  ProgramFacts program = InspectProgram(inspection, libraries.found);
  program.missing_libraries = std::move(libraries.missing);
  return program;
}

bool IsOwnCode(const fs::path& file, const Suite& suite) try {
  return OriginOf(file, ElfFile(file), suite) == Origin::kOwn;
} catch (const Error&) {
  return false;
}

std::optional<ModuleFacts> InspectBlasOf(const fs::path& library, const Variables& variables) try {
  const Inspection inspection{.variables = variables, .blas = BlasQuestion::kSystemLibraries};
  Inspector inspector(inspection);
  std::vector<fs::path> files = FindLinkedLibraries(library, variables).found;
  files.insert(files.begin(), library);
  for (const fs::path& file : files) {
    ModuleFacts module = inspector.Inspect(file, false);
    if (!module.blas) continue;
    ModuleFacts blas{.path = file.lexically_normal(),
                     .origin = Origin::kSystem,
                     .blas = std::move(module.blas),
                     .notes = std::move(module.notes)};
    blas.is_of_conda = module.is_of_conda;
    return blas;
  }
  return std::nullopt;
} catch (const Error& error) {
  return ModuleFacts{.path = library, .origin = Origin::kSystem, .notes = {error.what()}};
}

ProgramFacts InspectDefaultBlas(const Variables& variables) {
  ProgramFacts program{.is_machine_default = true};
  fs::path library = FindLibrary("libblas.so.3", variables);
  if (library.empty()) library = FindLibrary("libopenblas.so.0", variables);
  if (library.empty()) return program;
  if (const auto blas = InspectBlasOf(library, variables)) program.modules.push_back(*blas);
  return program;
}

}  // namespace peakgate
