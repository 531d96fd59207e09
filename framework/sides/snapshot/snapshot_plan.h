#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sides/snapshot/manifest.h"
#include "sides/snapshot/snapshot.h"

namespace peakgate {

// Which file goes where, before anything is copied.
struct SnapshotPlan {
  Manifest manifest;                        // without the files' hashes
  std::map<std::string, fs::path> sources;  // by place
  std::set<fs::path> code;                  // real paths of what the loader reads
  std::vector<std::string> notes;
};

// Throws Error where no snapshot can be taken.
SnapshotPlan PlanSnapshot(const Project& project, const std::string& commit, const RecordedUse& use,
                          std::uint64_t third_party_limit_bytes);

}  // namespace peakgate
