#include "core/system/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "base/variables.h"
#include "core/system/error.h"

namespace peakgate {
namespace {

std::string ReadFromStart(int fd, const std::string& name, std::size_t max_bytes) {
  std::string content;
  std::array<char, 16384> block;
  while (true) {
    const ssize_t count =
        ::pread(fd, block.data(), block.size(), static_cast<off_t>(content.size()));
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error("{}: cannot read: {}", name, ErrnoText(errno));
    content.append(block.data(), static_cast<std::size_t>(count));
    if (content.size() > max_bytes) {
      throw Error("{}: larger than the limit of {} bytes", name, max_bytes);
    }
  }
}

void CreateFolders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("{}: cannot create the folder: {}", folder.string(), error.message());
}

void ReplaceFile(const fs::path& path, std::string_view content, bool waits_for_disk) {
  const fs::path folder = fs::absolute(path).parent_path();
  CreateFolders(folder);
  thread_local std::random_device random;
  const fs::path temporary = folder / fmt::format(".{:08x}{:08x}.tmp", random(), random());
  const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file || !WriteAll(file.get(), content) || (waits_for_disk && ::fsync(file.get()) != 0) ||
      std::rename(temporary.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(temporary.c_str());
    throw Error("{}: cannot write: {}", path.string(), ErrnoText(cause));
  }
}

void RemoveQuietly(const std::string& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace

std::string ReadFile(const fs::path& path, std::size_t max_bytes) {
  // Without O_NONBLOCK, a named pipe in the file's place would hang the open.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    throw Error("{}: cannot read: {}", path.string(), ErrnoText(errno));
  }
  if (!S_ISREG(status.st_mode)) throw Error("{}: not a regular file", path.string());
  if (static_cast<std::size_t>(status.st_size) > max_bytes) {
    throw Error("{}: larger than the limit of {} bytes", path.string(), max_bytes);
  }
  return ReadFromStart(file.get(), path.string(), max_bytes);
}

std::optional<std::string> TryReadFile(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0) return std::nullopt;
  try {
    return ReadFile(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void WriteFileAtomically(const fs::path& path, std::string_view content) {
  ReplaceFile(path, content, /*waits_for_disk=*/true);
}

void WriteFileQuickly(const fs::path& path, std::string_view content) {
  ReplaceFile(path, content, /*waits_for_disk=*/false);
}

Descriptor MakeMemoryFile() {
  Descriptor file(::memfd_create("peakgate", MFD_CLOEXEC));
  if (!file) throw Error("cannot create a file in memory: {}", ErrnoText(errno));
  return file;
}

std::string ReadMemoryFile(const Descriptor& file) {
  return ReadFromStart(file.get(), "a child's output", std::string().max_size());
}

bool IsInside(const fs::path& path, const fs::path& folder) {
  if (path.empty() || folder.empty()) return false;
  std::error_code error;
  const fs::path relative =
      fs::weakly_canonical(path, error).lexically_relative(fs::weakly_canonical(folder, error));
  return !relative.empty() && *relative.begin() != "..";
}

fs::path TemporaryFilesFolder() {
  const fs::path folder = GetVariable("TMPDIR").value_or("/tmp");
  std::error_code absent;
  if (fs::is_directory(folder, absent)) return fs::absolute(folder);
  throw Error(
      "{}: there is no such folder for temporary files; create it, or set TMPDIR to another",
      folder.string());
}

void RequireRoomIn(const fs::path& folder) {
  constexpr std::size_t kTrialBytes = 16 << 10;
  const fs::path trial = folder / ".room";
  const Descriptor file(::open(trial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const bool has_room = file && WriteAll(file.get(), std::string(kTrialBytes, ' '));
  const int cause = errno;
  ::unlink(trial.c_str());
  if (has_room) return;
  throw Error(
      "{}: cannot write temporary files: {}; make room there, or set TMPDIR to another folder",
      folder.parent_path().string(), ErrnoText(cause));
}

TemporaryFolder::TemporaryFolder(const fs::path& parent, std::string_view prefix) {
  CreateFolders(parent);
  std::string name = (parent / fmt::format("{}XXXXXX", prefix)).string();
  if (::mkdtemp(name.data()) == nullptr) {
    throw Error("{}: cannot create a folder in it: {}{}", parent.string(), ErrnoText(errno),
                GetVariable("TMPDIR") == parent ? "; set TMPDIR to another folder" : "");
  }
  path_ = fs::canonical(name);
  clean_up_.emplace(RemoveQuietly, path_);
}

TemporaryFolder::~TemporaryFolder() { RemoveQuietly(path_); }

}  // namespace peakgate
