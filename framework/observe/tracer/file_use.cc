#include "observe/tracer/file_use.h"

#include <algorithm>

#include "base/strings.h"
#include "base/variables.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

void Claim(FileUse& use, const std::string& name, bool was_there) {
  if (IsSafeToShare(name)) return;
  use.claimed.insert(name);
  if (was_there) use.shared.insert(name);
}

void AddChange(FileUse& use, FileEvent event, const std::string& path) {
  const bool is_own = use.IsOutput(path);
  if (event == FileEvent::kUpdated || event == FileEvent::kAppended) {
    if (is_own) return;
    use.updated.insert(path);
    if (event == FileEvent::kAppended) return;
    use.read.insert(path);
    return Claim(use, path, /*was_there=*/true);
  }
  // What it read and then replaces was an input.
  if (!is_own && use.read.contains(path)) use.updated.insert(path);
  use.written.insert(path);
  // Calls never overlap, so one that writes a file afresh meets nothing of the other side's.
  if (is_own || (use.in_workload && event != FileEvent::kRemoved)) return;
  Claim(use, path, event != FileEvent::kCreated);
}

}  // namespace

void FileUse::Add(FileEvent event, const std::string& text) {
  if (const std::size_t at = text.find(kBytecodeFolder);
      at != std::string::npos && event != FileEvent::kRefused) {
    if (event != FileEvent::kRead || !text.ends_with(".pyc")) return;
    // It mirrors the folders of the sources, as in "/src/model.cpython-312.pyc".
    const std::size_t dot = text.find('.', text.rfind('/'));
    const std::size_t start = at + kBytecodeFolder.size();
    return Add(event, RealPath(text.substr(start, dot - start) + ".py"));
  }
  switch (event) {
    case FileEvent::kRead:
      read.insert(text);
      break;
    case FileEvent::kExamined:
      examined.insert(text);
      break;
    case FileEvent::kMissing:
      missing.emplace_back(text);
      break;
    case FileEvent::kStarted:
      programs.insert(text);
      break;
    case FileEvent::kLoaded:
      libraries.insert(text);
      break;
    case FileEvent::kCreated:
    case FileEvent::kOverwritten:
    case FileEvent::kRemoved:
    case FileEvent::kUpdated:
    case FileEvent::kAppended:
      AddChange(*this, event, text);
      break;
    case FileEvent::kClaimed:
    case FileEvent::kTaken:
      Claim(*this, text, event == FileEvent::kTaken);
      found_address_taken |= event == FileEvent::kTaken;
      break;
    case FileEvent::kConnected:
      has_connected = true;
      break;
    case FileEvent::kServer:
      servers.insert(std::stoi(text));
      break;
    case FileEvent::kVariable:
      if (!variables) variables.emplace();
      if (!text.empty()) variables->insert(text);
      break;
    case FileEvent::kRelativePath:
      uses_working_folder = true;
      break;
    case FileEvent::kWorkloadStarts:
      in_workload = true;
      break;
    case FileEvent::kPeakMemory:
      peak_bytes = std::max(peak_bytes, 1024 * ParseNumber(text).value_or(0));
      break;
    case FileEvent::kRefused:
      refused = text;
      break;
    case FileEvent::kBlind:
      is_known = false;
      break;
  }
}

bool FileUse::IsOutput(const fs::path& path) const {
  if (written.empty()) return false;
  for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
    if (written.contains(above)) return true;
  }
  return false;
}

std::set<fs::path> FileUse::Inputs() const {
  std::set<fs::path> inputs = read;
  inputs.insert(programs.begin(), programs.end());
  std::erase_if(inputs, [&](const fs::path& path) { return IsOutput(path); });
  return inputs;
}

bool FileUse::HasEffects() const {
  return !is_known || programs.size() > 1 || has_connected || !claimed.empty() ||
         !std::all_of(written.begin(), written.end(), IsSafeToShare);
}

bool FileUse::LeavesSomething() const {
  return HasEffects() || !std::all_of(updated.begin(), updated.end(), IsSafeToShare);
}

std::string CollisionOf(const FileUse& a, const FileUse& b) {
  for (const FileUse* use : {&a, &b}) {
    if (!use->shared.empty()) return *use->shared.begin();
  }
  // One run does not tell its fixed names from those that it drew at random.
  if (&a == &b) return "";
  for (const std::string& name : a.claimed) {
    if (b.claimed.contains(name)) return name;
  }
  return "";
}

bool IsSafeToShare(const std::string& path) {
  // `git describe` refreshes it if it can have the lock.
  if (MatchesFilter(path, "*/.git/index:*/.git/index.lock")) return true;
  const std::string home = GetVariable("HOME").value_or("");
  for (const char* folder : {"/.nv/", "/.cache/", "/.config/miopen/", "/.triton/", "/.cupy/"}) {
    // The old side's tree lies in a cache too.
    if (path.starts_with(home + folder)) return path.find("/tree/") == std::string::npos;
  }
  return MatchesFilter(
      path, "/var/cache/*:/dev/shm/hsakmt_*:/dev/shm/rocm_smi_*:/dev/shm/__KMP_*:*.gcda:*.profraw");
}

}  // namespace peakgate
