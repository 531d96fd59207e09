#include "core/system/content_hash.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <map>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/clock.h"
#include "core/system/error.h"

namespace peakgate {
namespace {

std::string ToHex(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string StampOfStatus(const struct stat& status) {
  return fmt::format("{:x} {:x} {:x}.{:x} {:x}.{:x}", status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace

std::string HashText(std::string_view text) {
  return ToHex(XXH3_128bits(text.data(), text.size()));
}

std::string HashFile(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw Error("{}: cannot read: {}", path.string(), ErrnoText(errno));
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::vector<char> block(std::size_t{128} << 10);
  while (true) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return ToHex(XXH3_128bits_digest(&state));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error("{}: cannot read: {}", path.string(), ErrnoText(errno));
    XXH3_128bits_update(&state, block.data(), static_cast<std::size_t>(count));
  }
}

std::string StampOfFile(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) return StampOfStatus(status);
  return errno == ENOENT || errno == ENOTDIR ? "" : "unreadable";
}

std::string HashUnlessKnown(const fs::path& path, std::string (*hash)(const fs::path&)) {
  // Within one tick of the file system's clock, a second change leaves no trace.
  constexpr Seconds kCoarseTick{2};
  constexpr Seconds kFineTick{0.05};
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return hash(path);
  const bool has_ticks_of_seconds = status.st_ctim.tv_nsec == 0;
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - changed;
  if (age < (has_ticks_of_seconds ? kCoarseTick : kFineTick)) {
    return hash(path);
  }
  thread_local std::map<std::string, std::string> known;
  std::string& found = known[fmt::format("{} {} {}", reinterpret_cast<std::uintptr_t>(hash),
                                         StampOfStatus(status), path.native())];
  if (found.empty()) found = hash(path);
  return found;
}

bool IsHex(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace peakgate
