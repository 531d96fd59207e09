#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/small_files.h"
#include "core/system/janitor.h"

namespace peakgate {

namespace fs = std::filesystem;

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{64} << 20;

// Throws Error when the file cannot be read, is no regular file, or is over the limit.
std::string ReadFile(const fs::path& path, std::size_t max_bytes = kMaxTextFileBytes);

// For files that may be absent, such as those under /proc and /sys.
std::optional<std::string> TryReadFile(const fs::path& path);

// Readers see the old content or the new, also after a crash or on a full disk. Creates the
// folders. The temporary file is a hidden sibling whose name ends in ".tmp".
void WriteFileAtomically(const fs::path& path, std::string_view content);
// The same without the wait for the disk, for what the next run writes again.
void WriteFileQuickly(const fs::path& path, std::string_view content);

// An unnamed file in memory that takes a child's output without ever blocking the child.
Descriptor MakeMemoryFile();
std::string ReadMemoryFile(const Descriptor& file);

// Whether `path` is `folder` or lies below it, once links are resolved.
bool IsInside(const fs::path& path, const fs::path& folder);

// TMPDIR or /tmp. Throws Error where it is no folder.
fs::path TemporaryFilesFolder();
// Throws Error where nothing more can be written there, so that what a child wrote may be cut
// short.
void RequireRoomIn(const fs::path& folder);

// A new, empty folder that is removed with its content, also after Ctrl-C.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = TemporaryFilesFolder(),
                           std::string_view prefix = "peakgate-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  std::optional<CleanUpOnKill> clean_up_;
};

}  // namespace peakgate
