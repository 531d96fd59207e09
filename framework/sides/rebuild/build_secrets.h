#pragma once

#include <set>
#include <string>

#include "base/variables.h"
#include "core/settings/suite.h"

namespace peakgate {

// A build system writes variables and options into its own files, and any of them may be a secret.
// Between builds, a rebuild has references in their place.
class BuildSecrets {
 public:
  // Takes the values from this process's variables and today's CMake cache. `entry` is the cache's.
  BuildSecrets(const Suite& today, const fs::path& entry);

  // Each keeps the files' times. Hide returns the names of the references that it wrote.
  std::set<std::string> Hide(const fs::path& folder) const;
  void Reveal(const fs::path& folder) const;
  std::string Revealed(std::string text) const;

  // By the names of the references, which ctest takes for variables.
  const Variables& values() const { return values_; }

 private:
  Variables values_;
};

}  // namespace peakgate
