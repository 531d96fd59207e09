#include "store/redirect/redirect_table.h"

#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "store/redirect/file_log.h"

namespace peakgate {
namespace {

// Points into the environment, whose first strings live as long as the process.
struct Redirect {
  const char* from;
  std::size_t from_size;  // without a folder's final slashes
  const char* to;
  std::size_t to_size;
  bool is_folder;
  bool files_only;
};

std::array<Redirect, kMaxRedirects> redirect_table;
std::atomic<int> redirect_count{-1};

// On first use, since other libraries' constructors may run before this one's. Threads that race
// here write the same values.
std::size_t LoadRedirects() {
  const int known = redirect_count.load(std::memory_order_acquire);
  if (known >= 0) return static_cast<std::size_t>(known);
  const char* text = FindVariable(kRedirectsVariable);
  if (text == nullptr) return 0;
  std::size_t count = 0;
  while (count < kMaxRedirects) {
    const char* middle = std::strchr(text, '\n');
    const char* end = middle == nullptr ? nullptr : std::strchr(middle + 1, '\n');
    if (end == nullptr || middle == text) break;
    auto size = static_cast<std::size_t>(middle - text);
    std::size_t slashes = 0;
    for (; size > 0 && text[size - 1] == '/'; --size) ++slashes;
    redirect_table[count++] = {text,        size,
                               middle + 1,  static_cast<std::size_t>(end - middle) - 1,
                               slashes > 0, slashes > 1};
    text = end + 1;
  }
  redirect_count.store(static_cast<int>(count), std::memory_order_release);
  return count;
}

// Before the program can change its environment.
__attribute__((constructor)) void LoadRedirectsEarly() { LoadRedirects(); }

// Spares most other paths the look-up of the working folder.
bool MayBeRedirected(const char* path, std::size_t count) {
  const char* slash = std::strrchr(path, '/');
  const char* name = slash == nullptr ? path : slash + 1;
  const std::size_t size = std::strlen(name);
  for (std::size_t i = 0; i < count; ++i) {
    const Redirect& entry = redirect_table[i];
    if (entry.is_folder || (entry.from_size > size &&
                            std::memcmp(entry.from + entry.from_size - size, name, size) == 0)) {
      return true;
    }
  }
  return false;
}

bool WriteOldPath(int folder, const char* path, std::size_t count, PathBuffer& buffer) {
  const std::size_t size = WritePlainPath(folder, path, buffer);
  // The table is sorted, so from its end a file comes before the folder that holds it.
  for (std::size_t i = size == 0 ? 0 : count; i-- > 0;) {
    const Redirect& entry = redirect_table[i];
    if (size < entry.from_size) continue;
    const char next = buffer[entry.from_size];
    if (next != '\0' && !(entry.is_folder && next == '/')) continue;
    if (std::memcmp(buffer.data(), entry.from, entry.from_size) != 0) continue;
    const std::size_t rest = size - entry.from_size + 1;
    if (entry.to_size + rest > buffer.size() || HasWritten(buffer.data())) return false;
    std::memmove(buffer.data() + entry.to_size, buffer.data() + entry.from_size, rest);
    std::memcpy(buffer.data(), entry.to, entry.to_size);
    if (!entry.is_folder) return true;
    // A folder may also hold what is neither tracked nor built, which has no old copy.
    const unsigned type = FileTypeOf(buffer.data());
    return entry.files_only ? type == S_IFREG : type != 0;
  }
  return false;
}

}  // namespace

const char* OldPath(int folder, const char* path, PathBuffer& buffer) {
  const std::size_t count = LoadRedirects();
  if (path == nullptr || *path == '\0' || !MayBeRedirected(path, count)) return path;
  const int saved = errno;
  const bool found = WriteOldPath(folder, path, count, buffer);
  if (found) ToPrivateCopy(buffer, /*makes_one=*/false);
  errno = saved;
  return found ? buffer.data() : path;
}

}  // namespace peakgate
