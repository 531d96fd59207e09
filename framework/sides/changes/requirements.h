#pragma once

#include <compare>
#include <string>

#include "store/packages/installed.h"

namespace peakgate {

// What an entry of a lock file asks of a package, in one notation for all package managers.
struct Requirement {
  // Alternatives between "|", each of conditions between ",": ">=1.2,<2|==3.*". Empty is any.
  std::string versions;
  std::string build;   // a pattern for conda's build string; empty is any
  std::string source;  // a hash of the address or the commit that it comes from, if it names one

  auto operator<=>(const Requirement&) const = default;
};

// False for one with a source, of which a version tells nothing.
bool Meets(const Package& package, const Requirement& requirement);

// The one version that it allows, or else empty.
std::string PinnedVersion(const Requirement& requirement);

// "1.26.4", ">=2", "3.9.0 *netlib"
std::string TextOf(const Requirement& requirement);

}  // namespace peakgate
