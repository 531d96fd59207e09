#include "sides/rebuild/rebuild_entry.h"

#include <exception>
#include <optional>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/fields.h"
#include "sides/rebuild/build_step.h"

namespace peakgate {

RebuildEntry EnterEntry(const fs::path& root, const fs::path& folder,
                        const RebuildRequest& request) {
  return {folder,
          EnterEntry(root, folder, request.today.source_dir, request.commit, request.run_id)};
}

void RunOnce(const RebuildEntry& entry, const std::string& step, const RebuildRequest& request,
             const std::function<bool()>& is_done, const std::function<void(bool)>& work) {
  const std::shared_ptr<FileLock> alone = HoldEntry(entry.folder, request.progress);
  if (is_done()) return;
  const fs::path note = entry.folder / ("failed-" + HashText(step));
  const std::optional<Fields> earlier = ReadFields(note);
  if (earlier && !request.run_id.empty() && FieldOf(*earlier, "run") == request.run_id) {
    throw Error("{}", FieldOf(*earlier, "failure"));
  }
  try {
    work(earlier.has_value());
    fs::remove(note);
  } catch (const std::exception& error) {
    AppendToLog(entry.log(), error.what());
    const std::string failure = fmt::format("{}; see {}", error.what(), entry.log().string());
    try {
      WriteFields(note, {{"run", request.run_id}, {"failure", failure}});
    } catch (const Error& unwritten) {
      AppendToLog(entry.log(), unwritten.what());
    }
    throw Error("{}", failure);
  }
}

}  // namespace peakgate
