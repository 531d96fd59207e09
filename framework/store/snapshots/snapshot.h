#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "core/system/files.h"
#include "protocol/workload.h"
#include "store/snapshots/old_program.h"

namespace peakgate {

struct TakenSnapshot {
  std::string id;
  std::vector<std::string> notes;  // such as a library left out for its size
};

inline constexpr std::uint64_t kThirdPartyLimitBytes = std::uint64_t{512} << 20;

// The project's files that the tests were seen to use, listed or not.
struct UsedFiles {
  std::vector<fs::path> data;
  std::vector<fs::path> code;           // programs and libraries
  std::vector<fs::path> made_by_tests;  // such as a fixture's output, which must stay today's
};

// Copies the executable, its libraries and its run-time files into the cache, each content once.
// A crash or a full disk leaves no snapshot that looks whole.
TakenSnapshot TakeSnapshot(const fs::path& cache, const Suite& suite, const std::string& commit,
                           const LoadedLibraries& libraries,
                           std::uint64_t third_party_limit_bytes = kThirdPartyLimitBytes,
                           const UsedFiles& used = {});

// A cheap look, with no check of the content.
bool HasSnapshot(const fs::path& cache, const std::string& id);

struct OpenedSnapshot {
  std::optional<OldProgram> program;
  std::string damage;  // what was wrong, when there was a snapshot; it has been removed
};

// Checks every file, and that the snapshot is of this suite and commit: the id comes from a record,
// which anyone may have written.
OpenedSnapshot OpenSnapshot(const fs::path& cache, const std::string& id, const Suite& today,
                            const std::string& commit);

}  // namespace peakgate
