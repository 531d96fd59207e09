#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/system/file_lock.h"
#include "core/system/files.h"
#include "sides/rebuild/rebuild.h"

namespace peakgate {

// A folder of the cache that many processes want and one fills.
struct RebuildEntry {
  fs::path folder;
  std::shared_ptr<FileLock> in_use;

  fs::path log() const { return folder / "log.txt"; }
};

// Creates it if need be.
RebuildEntry EnterEntry(const fs::path& root, const fs::path& folder,
                        const RebuildRequest& request);

// Runs `work` unless `is_done`, one process at a time. Its fault is thrown as an Error that ends
// with the log's path, and thrown again without a second try for the rest of the ctest run. `work`
// is told whether the step failed in an earlier run.
void RunOnce(const RebuildEntry& entry, const std::string& step, const RebuildRequest& request,
             const std::function<bool()>& is_done, const std::function<void(bool)>& work);

}  // namespace peakgate
