#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/project/project.h"

namespace peakgate {

// A gone test and a new one that match apart from names are the same test.

struct RenamedTests {
  struct Rename {
    std::string before;  // "Suite.Test", or a benchmark's function
    std::string after;
    std::map<std::string, std::string> workloads;  // the earlier Name() of each that has changed
  };
  std::vector<Rename> renames;
  std::map<std::string, std::string> functions;  // that they call, each with its earlier name
  // The perf tests that match no new one, each with its file. A deleted one may be of any suite.
  std::map<std::string, std::string> gone;
};

// From the suite's sources at the commit and today.
RenamedTests TestsRenamedSince(const Project& project, const std::string& commit);

struct WorkloadName {
  std::string test;
  std::string key;
};

// Nothing for a workload that had the same name then, or is new.
std::optional<WorkloadName> NameBefore(const RenamedTests& renamed, const WorkloadName& today);
// Whether a test or a key of the commit's has another name today.
bool WasRenamed(const RenamedTests& renamed, const std::string& key);

}  // namespace peakgate
