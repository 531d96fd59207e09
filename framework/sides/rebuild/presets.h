#pragma once

#include <optional>
#include <string>

#include "base/variables.h"
#include "core/system/files.h"
#include "sides/rebuild/cmake_cache.h"
#include "sides/rebuild/relocation.h"

namespace peakgate {

// A configure preset with its inheritance and macros resolved. Paths are those of today's checkout.
struct Preset {
  std::string name;
  fs::path binary_dir;
  CacheVariables variables;  // with what CXXFLAGS and the like in its environment come to
  Variables environment;
};

// CMake seeks a relative one in the build folder first.
fs::path FindToolchainFile(const fs::path& file, const fs::path& build, const fs::path& project);

// CMake keeps no note of the preset that made a build folder. It is taken to be one whose binaryDir
// is that folder, or else whose variables all match; of several, the one that matches best.
std::optional<Preset> InferPreset(const Checkout& today, const CacheVariables& cache);

// The preset of that name in another commit. Files that the commit lacks, such as
// CMakeUserPresets.json, are today's.
std::optional<Preset> PresetIn(const Checkout& other, const Checkout& today,
                               const std::string& name);

// The switches that the user has turned against the preset. They are the user's choice even where
// they are back at the project's default.
CacheVariables SwitchesAgainst(const Preset& preset, CacheVariables cache);

// The options with the old preset's values in place of today's, but for those that the user has
// overridden in `cache`.
CacheVariables WithOldPreset(CacheVariables options, const CacheVariables& cache,
                             const Preset& today, const Preset& old);

}  // namespace peakgate
