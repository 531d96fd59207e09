#pragma once

#include "base/variables.h"
#include "core/system/files.h"
#include "sides/rebuild/cmake_cache.h"
#include "sides/rebuild/relocation.h"
#include "sides/tree/old_program.h"

namespace peakgate {

struct OptionSearch {
  fs::path cmake;
  Checkout today;
  const Repository* repository = nullptr;
  CacheVariables cache;   // of today's build
  Variables environment;  // of its preset
  fs::path cache_root;
  fs::path log;
  Progress progress;
};

// The entries of today's cache that the user or the machine chose, as opposed to today's commit.
// CMake does not say which they are, so a copy of today's work tree is configured afresh: what that
// does not reproduce is the user's. Throws Error when the copy cannot be configured.
CacheVariables FindUserOptions(const OptionSearch& search);

}  // namespace peakgate
