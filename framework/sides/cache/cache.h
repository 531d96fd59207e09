#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "core/system/files.h"

namespace peakgate {

struct Freed {
  int snapshots = 0;
  int rebuilds = 0;
  std::uint64_t bytes = 0;
};

// Removes what was used longest ago until the cache fits the limit: rebuilds first, since a
// snapshot cannot be made again. Spares `keep` (snapshot ids) and whatever is in use.
Freed TrimCache(const fs::path& cache, double limit_bytes, const std::set<std::string>& keep);

// The same for a caller that does not know which snapshots are baselines: it removes no snapshot,
// and no rebuild that this ctest run has used.
Freed TrimRebuilds(const fs::path& cache, double limit_bytes, const std::string& run_id);

struct CachePruning {
  fs::path source_dir;  // other projects share the cache; their entries stay
  std::set<std::string> keep_snapshots;
  std::set<std::string> keep_commits;  // of rebuilds
  bool dry_run = false;
};

// Removes the project's other snapshots and rebuilds, unless in use, and what crashes left behind.
Freed PruneCache(const fs::path& cache, const CachePruning& pruning);

}  // namespace peakgate
