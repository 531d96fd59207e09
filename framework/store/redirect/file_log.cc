#include "store/redirect/file_log.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "store/redirect/plain_path.h"

namespace peakgate {
namespace {

constexpr std::size_t kSlots = 1 << 15;
constexpr std::size_t kMostSeen = kSlots * 3 / 4;
constexpr int kMostTemporaryFiles = 256;  // a workload may make one in each call

// Hashes of what has been seen, so that a workload that opens a file again loses no time.
std::array<std::atomic<std::uint64_t>, kSlots> seen;
std::atomic<std::size_t> seen_count{0};
std::atomic<int> temporary_files{0};
std::atomic<const char*> log_setting{nullptr};
std::atomic<bool> logs_inputs{false};

// Beside the events, which are salts too.
constexpr char kWrittenSalt = 'w';
constexpr char kWrittenAsSpeltSalt = 's';
constexpr char kCopiedSalt = 'c';

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

const char* Setting() {
  if (log_setting.load(std::memory_order_relaxed) == nullptr) {
    log_setting.store(FindVariable(kFileLogVariable), std::memory_order_relaxed);
    logs_inputs = FindVariable(kLogInputsVariable) != nullptr;
  }
  return log_setting.load(std::memory_order_relaxed);
}

bool IsOn(const char* path) {
  return path != nullptr && Setting() != nullptr && seen_count < kMostSeen;
}

// FNV-1a, and never zero.
std::uint64_t HashOf(char salt, const char* text) {
  std::uint64_t hash = 0xcbf29ce484222325 + (static_cast<std::uint64_t>(salt) << 32);
  for (; *text != '\0'; ++text) hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
  return hash | 1;
}

// The one that holds the hash, or else the free one where it belongs.
std::atomic<std::uint64_t>& SlotOf(std::uint64_t hash) {
  std::size_t slot = (hash ^ hash >> 32) % kSlots;
  while (seen[slot] != 0 && seen[slot] != hash) slot = (slot + 1) % kSlots;
  return seen[slot];
}

// It holds no descriptor, which the program might close or count.
__attribute__((noinline)) void Append(FileEvent event, const char* text) {
  PathBuffer log;
  const auto size = static_cast<std::size_t>(::strchrnul(Setting(), '\n') - Setting());
  if (size >= log.size()) return;
  std::memcpy(log.data(), Setting(), size);
  log[size] = '\0';
  const auto file = ::syscall(SYS_openat, AT_FDCWD, log.data(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  // NOLINTNEXTLINE(*-const-cast): writev only reads it
  const std::array<iovec, 2> parts = {
      {{&event, 1}, {const_cast<char*>(text), std::strlen(text) + 1}}};
  ::syscall(SYS_writev, file, parts.data(), parts.size());
  ::syscall(SYS_close, file);
}

bool IsFirstTime(char salt, const char* text) {
  const std::uint64_t hash = HashOf(salt, text);
  std::atomic<std::uint64_t>& slot = SlotOf(hash);
  if (slot == hash) return false;
  slot = hash;
  if (++seen_count == kMostSeen) Append(FileEvent::kUnseenInput, "");
  return true;
}

bool IsOfInterest(const char* path) {
  for (const char* end = std::strchr(Setting(), '\n'); end != nullptr;) {
    const char* folder = end + 1;
    const auto size = static_cast<std::size_t>(::strchrnul(folder, '\n') - folder);
    if (std::strncmp(path, folder, size) == 0 && (path[size] == '/' || path[size] == '\0')) {
      return true;
    }
    end = std::strchr(folder, '\n');
  }
  return false;
}

// These describe the machine, which the fingerprint stands for.
bool IsOfTheKernel(const char* path) {
  const auto starts_with = [path](const char* text) {
    return std::strncmp(path, text, std::strlen(text)) == 0;
  };
  return (starts_with("/proc/") || starts_with("/sys/") || starts_with("/dev/")) &&
         !starts_with("/dev/shm/") && !starts_with("/proc/self/exe");
}

// What is seen from an open folder may be another file each time.
bool IsKnownSpelling(char salt, int folder, const char* path) {
  return (folder == AT_FDCWD || *path == '/') && !IsFirstTime(salt, path);
}

// Another process of the same worker may have made it, and changed it since.
void CopyUnlessThere(const char* from, const char* to) {
  const auto out =
      ::syscall(SYS_openat, AT_FDCWD, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (out < 0) return;
  const auto in = ::syscall(SYS_openat, AT_FDCWD, from, O_RDONLY | O_CLOEXEC);
  while (::syscall(SYS_sendfile, out, in, nullptr, std::size_t{1} << 30) > 0) {
  }
  ::syscall(SYS_close, in);
  ::syscall(SYS_close, out);
}

int LogLibrary(dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
  if (std::strchr(library->dlpi_name, '/') != nullptr) {
    LogUse(FileEvent::kLoaded, AT_FDCWD, library->dlpi_name);
  }
  return 0;
}

__attribute__((constructor)) void StartLog() {
  LogText(FileEvent::kLogStarts, "");
  LogLoadedLibraries();
}

// The figure that wait4 gives is never below the memory of the tool, which started the process.
void LogPeakMemory() {
  constexpr std::string_view kName = "VmHWM:";
  std::array<char, 4096> status{};
  const auto file = ::syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  ::syscall(SYS_read, file, status.data(), status.size() - 1);
  ::syscall(SYS_close, file);
  char* line = std::strstr(status.data(), kName.data());
  if (line == nullptr) return;
  *::strchrnul(line, 'k') = '\0';
  LogText(FileEvent::kPeakMemory, line + kName.size());
}

__attribute__((destructor)) void EndLog() {
  LogLoadedLibraries();
  if (FindVariable(kLogMemoryVariable) != nullptr) LogPeakMemory();
}

}  // namespace

char* FindVariable(const char* name) {
  const std::size_t size = std::strlen(name);
  for (char** entry = environ; size > 0 && entry != nullptr && *entry != nullptr; ++entry) {
    if (**entry == *name && std::strncmp(*entry, name, size) == 0 && (*entry)[size] == '=') {
      return *entry + size + 1;
    }
  }
  return nullptr;
}

void LogInput(FileEvent event, const char* text) {
  if (IsOn(text) && logs_inputs) LogText(event, text);
}

void LogUse(FileEvent event, int folder, const char* path) {
  if (!IsOn(path) || (event == FileEvent::kExamined && (!logs_inputs || *path == '\0')) ||
      IsKnownSpelling(static_cast<char>(event), folder, path)) {
    return;
  }
  const KeepErrno keep;
  if (folder == AT_FDCWD && *path != '/') LogInput(FileEvent::kVariable, kWorkingFolderName);
  PathBuffer plain;
  if (WritePlainPath(folder, path, plain) == 0) return LogInput(FileEvent::kUnseenInput, "");
  if (std::strcmp(plain.data(), path) != 0 &&
      !IsFirstTime(static_cast<char>(event), plain.data())) {
    return;
  }
  if (event == FileEvent::kStarted || IsOfInterest(plain.data())) {
    Append(event, plain.data());
  } else if (logs_inputs && event != FileEvent::kLoaded && !IsOfTheKernel(plain.data())) {
    Append(event == FileEvent::kRead ? FileEvent::kReadElsewhere : event, plain.data());
  }
}

void RefuseToChange(int folder, const char* path) {
  const char* guarded = FindVariable(kGuardVariable);
  const KeepErrno keep;
  PathBuffer plain;
  if (guarded == nullptr || path == nullptr || WritePlainPath(folder, path, plain) == 0) return;
  const auto is_below = [&plain](const char* line) {
    const auto size = static_cast<std::size_t>(::strchrnul(line, '\n') - line);
    return std::strncmp(plain.data(), line, size) == 0 && plain[size] == '/';
  };
  if (!is_below(guarded) || is_below(std::strchr(guarded, '\n') + 1)) return;
  std::fprintf(stderr, "peakgate: the baseline was stopped before it changed %s\n", plain.data());
  ::_exit(1);
}

void LogWrite(int folder, const char* path, int flags) {
  RefuseToChange(folder, path);
  if (!IsOn(path) || IsKnownSpelling(kWrittenAsSpeltSalt, folder, path)) return;
  const KeepErrno keep;
  PathBuffer plain;
  if (WritePlainPath(folder, path, plain) == 0 || !IsFirstTime(kWrittenSalt, plain.data())) return;
  const unsigned type = FileTypeOf(plain.data());
  if (type == 0) {
    Append(FileEvent::kCreated, plain.data());
  } else if ((type == S_IFREG || type == S_IFSOCK) && (flags & O_APPEND) == 0) {
    Append((flags & O_TRUNC) != 0 ? FileEvent::kOverwritten : FileEvent::kShared, plain.data());
  }
}

bool LogUpdate(int folder, const char* path) {
  if (!IsOn(path)) return false;
  const KeepErrno keep;
  PathBuffer plain;
  if (WritePlainPath(folder, path, plain) == 0 || HasWritten(plain.data())) return false;
  constexpr auto kSalt = static_cast<char>(FileEvent::kUpdated);
  if (SlotOf(HashOf(kSalt, plain.data())) != 0) return true;
  if (FileTypeOf(plain.data()) != S_IFREG) return false;
  LogText(FileEvent::kUpdated, plain.data());
  return true;
}

void LogCreation(FileEvent event, int folder, const char* path) {
  if (!IsOn(path)) return;
  const KeepErrno keep;
  PathBuffer plain;
  if (WritePlainPath(folder, path, plain) == 0 || !IsFirstTime(kWrittenSalt, plain.data())) return;
  if (event != FileEvent::kTemporary || ++temporary_files <= kMostTemporaryFiles) {
    Append(event, plain.data());
  }
}

void LogText(FileEvent event, const char* text) {
  const KeepErrno keep;
  if (IsOn(text) && IsFirstTime(static_cast<char>(event), text)) Append(event, text);
}

void LogLoadedLibraries() {
  if (IsOn("")) ::dl_iterate_phdr(LogLibrary, nullptr);
}

bool ToPrivateCopy(PathBuffer& path, bool makes_one) {
  if (!IsOn(path.data())) return false;
  const int log_size = static_cast<int>(::strchrnul(Setting(), '\n') - Setting());
  if (std::strncmp(path.data(), Setting(), log_size) == 0) return true;  // it is one already
  const std::uint64_t hash = HashOf(kCopiedSalt, path.data());
  const KeepErrno keep;
  if (SlotOf(hash) == 0 && (!makes_one || FileTypeOf(path.data()) != S_IFREG)) return false;
  PathBuffer copy;
  std::snprintf(copy.data(), copy.size(), "%.*s%s%" PRIx64, log_size, Setting(), kPrivateCopyInfix,
                hash);
  if (IsFirstTime(kCopiedSalt, path.data())) CopyUnlessThere(path.data(), copy.data());
  std::memcpy(path.data(), copy.data(), std::strlen(copy.data()) + 1);
  return true;
}

bool HasWritten(const char* plain_path) { return SlotOf(HashOf(kWrittenSalt, plain_path)) != 0; }

}  // namespace peakgate
