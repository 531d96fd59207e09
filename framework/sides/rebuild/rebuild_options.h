#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/system/files.h"
#include "sides/cache/fields.h"
#include "sides/rebuild/cmake_cache.h"
#include "sides/rebuild/presets.h"
#include "sides/rebuild/rebuild.h"
#include "sides/rebuild/relocation.h"

namespace peakgate {

// How the user configured today's build.
struct RebuildOptions {
  Checkout today;
  CacheVariables cache;
  CacheVariables users;
  std::optional<Preset> preset;
};

// Starts no process once this CMakeCache.txt has been seen at this HEAD. Throws Error.
RebuildOptions OptionsFor(const RebuildRequest& request, const fs::path& root);

// All that the binaries of a rebuild depend on among them.
Fields IdentityOfOptions(const RebuildOptions& options);

// The command that configures the exported commit.
Command ConfigureCommand(const fs::path& cmake, const RebuildOptions& options, const Checkout& old);

}  // namespace peakgate
