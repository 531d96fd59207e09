#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/variables.h"
#include "core/settings/suite.h"
#include "core/system/files.h"

namespace peakgate {

struct LibraryVersion {
  std::string file;  // the name behind its links, which often shows the version; never a path
  std::string hash;  // empty in a doctor's report, for a file too large to read in time

  bool operator==(const LibraryVersion&) const = default;
};

// All that is neither hardware nor source. It is stored and compared, never part of a key.
struct Environment {
  std::string compiler;
  std::string configuration;
  std::string flags;            // with the folders as <source> and <build>, and without secrets
  std::string instrumentation;  // sanitizers and coverage, from the flags: "address,undefined"
  std::map<std::string, LibraryVersion> libraries;  // third-party ones, by the name loaded
  Variables variables;                              // tuning variables alone

  // These take reading the binaries or the machine. Empty is unknown, and is never compared.
  std::string instruction_set;    // compiled into the project's code: "SSE2", "AVX2"
  std::string gpu_architectures;  // compiled into it: "compute_80 sm_80", "none"
  std::string optimization;       // of it: "on", "off"
  std::string blas;               // "OpenBLAS 0.3.21", "none"
  std::string blas_kernel;        // "Haswell"
  std::string gpu_driver;         // "NVIDIA 550.54.15", "none"
  std::string container;          // "Docker", "none"
  std::string system;             // "Debian GNU/Linux 12 (bookworm)"
  std::string kernel;             // "Linux 6.1.0"

  // From format 5 on.
  Variables options;  // CMake's, without secrets
  // The hash of each static library, package and untracked input, by its name.
  std::map<std::string, std::string> dependencies;
  // The version of each, by its name. A conda package's build string follows after a space.
  std::map<std::string, std::string> packages;

  bool operator==(const Environment&) const = default;
};

// `libraries` are the shared objects that the suite's process had loaded.
Environment DescribeEnvironment(const Suite& suite, const std::vector<fs::path>& libraries,
                                const Variables& variables);

// With <source> and <build> in place of those folders, so that it is the same in every checkout.
std::string WithFolderNames(std::string text, const Suite& suite);

// Whether the file is built by, or kept in, the suite's project.
bool BelongsToProject(const fs::path& file, const Suite& suite);

// Whether it is a conda environment or a virtual environment of Python's.
bool IsPackageEnvironment(const fs::path& folder);
bool IsInPackageEnvironment(const fs::path& file);

// The allow-list, used on writing and on reading: thread counts, BLAS kernels, allocators. Never a
// loader or placement variable, and never a value that could be a path or a command.
Variables TuningVariables(const Variables& variables);

// `today` with its tuning variables replaced by the recorded ones.
Variables WithTuningVariables(Variables today, const Variables& recorded);

struct Difference {
  enum class Kind {
    kCompiledCode,  // instruction set, GPU architectures, optimisation
    kHardware,
    kBlas,
    kPackage,
    kLibrary,
    kDependency,
    kVariable,
    kCompiler,
    kFlags,
    kDriver,
    kSystem,  // container, distribution, kernel
  };

  Kind kind = Kind::kLibrary;
  std::string text;  // "OMP_NUM_THREADS was 8, is 1"
  std::string what;  // "OMP_NUM_THREADS"
  std::string before;
  std::string after;
};

// The texts of an Environment that may be unknown.
struct EnvironmentText {
  const char* key;  // in JSON
  std::string Environment::*member;
  const char* what;
  Difference::Kind kind;
};

inline constexpr std::array<EnvironmentText, 9> kEnvironmentTexts = {{
    {"instruction_set", &Environment::instruction_set, "instruction set",
     Difference::Kind::kCompiledCode},
    {"gpu_architectures", &Environment::gpu_architectures, "GPU architectures",
     Difference::Kind::kCompiledCode},
    {"optimization", &Environment::optimization, "optimisation", Difference::Kind::kCompiledCode},
    {"blas", &Environment::blas, "BLAS", Difference::Kind::kBlas},
    {"blas_kernel", &Environment::blas_kernel, "BLAS kernel", Difference::Kind::kBlas},
    {"gpu_driver", &Environment::gpu_driver, "GPU driver", Difference::Kind::kDriver},
    {"container", &Environment::container, "container", Difference::Kind::kSystem},
    {"system", &Environment::system, "system", Difference::Kind::kSystem},
    {"kernel", &Environment::kernel, "kernel", Difference::Kind::kSystem},
}};

// Of two values of Environment::packages; an empty one is of a package that is not installed. It
// shows the build strings only where the versions are the same.
Difference PackageDifference(const std::string& name, const std::string& before,
                             const std::string& after);

// In the order of Kind, which puts first what matters most for speed. A library or a package counts
// only when both sides have it.
std::vector<Difference> Differences(const Environment& recorded, const Environment& today);

// Empty when the two builds can be compared. Otherwise, for a Debug or instrumented build against
// an optimised one: "the record is a Release build, this is a Debug build".
std::string BuildMismatch(const Environment& recorded, const Environment& today);

}  // namespace peakgate
