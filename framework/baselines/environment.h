#pragma once

#include <map>
#include <string>
#include <vector>

#include "settings/suite.h"
#include "system/files.h"
#include "system/variables.h"

namespace peakgate {

struct LibraryVersion {
  std::string file;  // the name behind its links, which often shows the version; never a path
  std::string hash;

  bool operator==(const LibraryVersion&) const = default;
};

// All that is neither hardware nor source. It is stored and compared, never part of a key.
struct Environment {
  std::string compiler;
  std::string configuration;
  std::string flags;            // with the source and build folders as <source> and <build>
  std::string instrumentation;  // sanitizers and coverage, from the flags: "address,undefined"
  std::map<std::string, LibraryVersion> libraries;  // third-party ones, by the name loaded
  Variables variables;                              // tuning variables alone

  bool operator==(const Environment&) const = default;
};

// `libraries` are the shared objects that the suite's process had loaded.
Environment DescribeEnvironment(const Suite& suite, const std::vector<fs::path>& libraries,
                                const Variables& variables);

// Whether the file is built by, or kept in, the suite's project.
bool BelongsToProject(const fs::path& file, const Suite& suite);

// The allow-list, used on writing and on reading: thread counts, BLAS kernels, allocators. Never a
// loader or placement variable, and never a value that could be a path or a command.
Variables TuningVariables(const Variables& variables);

// `today` with its tuning variables replaced by the recorded ones.
Variables WithTuningVariables(Variables today, const Variables& recorded);

struct Difference {
  enum class Kind { kLibrary, kVariable, kCompiler, kFlags };

  Kind kind = Kind::kLibrary;
  std::string text;  // "OMP_NUM_THREADS was 8, is 1"
};

// In the order of Kind. A library counts only when both sides load it.
std::vector<Difference> Differences(const Environment& recorded, const Environment& today);

// Empty when the two builds can be compared. Otherwise, for a Debug or instrumented build against
// an optimised one: "the record is a Release build, this is a Debug build".
std::string BuildMismatch(const Environment& recorded, const Environment& today);

}  // namespace peakgate
