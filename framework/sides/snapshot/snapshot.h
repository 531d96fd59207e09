#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/workload.h"
#include "sides/tree/old_program.h"
#include "store/project/project.h"

namespace peakgate {

// A snapshot saves a baseline's build, with what that generates among the sources, and keeps its
// third-party libraries.

inline constexpr std::uint64_t kThirdPartyLimitBytes = std::uint64_t{512} << 20;

// What the tests used while they were recorded.
struct RecordedUse {
  LoadedLibraries libraries;
  std::set<fs::path> read;
  std::set<fs::path> code;  // the programs and libraries among them
  std::set<fs::path> examined;
  fs::file_time_type start = fs::file_time_type::max();  // a later file is their own work
};

struct TakenSnapshot {
  std::string id;
  std::vector<std::string> notes;  // such as a library left out for its size
};

// Copies it into the cache, each content once. A crash or a full disk leaves no snapshot that looks
// whole.
TakenSnapshot TakeSnapshot(const Project& project, const std::string& commit,
                           const RecordedUse& use,
                           std::uint64_t third_party_limit_bytes = kThirdPartyLimitBytes);

// Of this release. A cheap look, with no check of the content.
bool HasSnapshot(const fs::path& cache, const std::string& id);

struct OpenedSnapshot {
  std::optional<OldProgram> program;
  std::string damage;     // what was wrong, when there was a snapshot; it has been removed
  std::string why_unfit;  // a clause, for a sound one that cannot stand for the commit's build
};

// Puts it into a checkout of its commit or, where the clone lacks that, among the tracked files
// that it holds. Checks every file, and that the snapshot is of this suite and commit: the id comes
// from a record, which anyone may have written.
OpenedSnapshot OpenSnapshot(const Project& project, const std::string& id,
                            const std::string& commit);

}  // namespace peakgate
