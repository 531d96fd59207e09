#pragma once

#include <set>
#include <string>
#include <vector>

#include "gate/assertion.h"
#include "sides/changes/lock_files.h"

// A change to a lock file is judged only if the two sides ran with different packages.
namespace peakgate {

// One package's entry in one lock file.
struct LockChange {
  std::string name;
  std::string file;  // from the repository's root
  Requirements before;
  Requirements after;
  Requirements elsewhere;  // in the lock files at the root that have not changed
};

// Empty where the commit cannot be had.
std::vector<LockChange> LockChangesSince(const Project& project, const std::string& commit);

struct PackageUse {
  std::set<fs::path> files;  // see FilesInUse
  Packages packages;
};

// Pure. The changes that are of a package that both sides used in one version, which one of the two
// entries does not allow.
std::vector<SharedPackage> FindSharedPackages(const std::vector<LockChange>& changes,
                                              const PackageUse& old_side, const PackageUse& today);

// The same for a baseline whose old sides have run.
std::vector<SharedPackage> SharedPackagesOf(const Assertion& assertion,
                                            const BaselineEvidence& against);

}  // namespace peakgate
