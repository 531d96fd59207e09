#include "sides/cache/objects.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "sides/cache/cache_layout.h"

namespace peakgate {
namespace {

// Never a link to the user's file, which a linker may rewrite in place.
void WriteObjectCopy(const fs::path& file, const std::vector<Patch>& patches,
                     const fs::path& copy) {
  const auto fail = [&] {
    throw Error("cannot copy {} to {}: {}; make room there, or set PEAKGATE_CACHE", file.string(),
                copy.parent_path().string(), ErrnoText(errno));
  };
  const Descriptor output(::open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555));
  if (!output) fail();
  ReadPatched(file, patches, [&](std::string_view block) {
    if (!WriteAll(output.get(), block)) fail();
  });
  if (::fsync(output.get()) != 0) fail();
}

}  // namespace

bool HasContent(const fs::path& file, const std::string& hash) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (!fs::is_regular_file(status)) return false;
  if ((status.permissions() & fs::perms::owner_exec) == fs::perms::none) return false;
  try {
    return HashFile(file) == hash;
  } catch (const Error&) {
    return false;
  }
}

std::string StoreObject(const fs::path& root, const fs::path& file,
                        const std::vector<Patch>& patches, const fs::path& scratch) {
  const fs::path objects = root / kObjectsFolder;
  if (patches.empty()) {
    std::string hash = HashFile(file);
    if (HasContent(objects / hash, hash)) return hash;
  }
  const fs::path copy = scratch / "object";
  WriteObjectCopy(file, patches, copy);
  std::string hash = HashFile(copy);
  fs::create_directories(objects);
  // Unlike a rename, a link does not displace what another recorder has just stored and linked.
  if (::link(copy.c_str(), (objects / hash).c_str()) == 0 || HasContent(objects / hash, hash)) {
    fs::remove(copy);
  } else {
    fs::rename(copy, objects / hash);
  }
  return hash;
}

void LinkObject(const fs::path& root, const std::string& hash, const fs::path& link) {
  const fs::path object = root / kObjectsFolder / hash;
  fs::create_directories(link.parent_path());
  if (::link(object.c_str(), link.c_str()) != 0) WriteObjectCopy(object, {}, link);
}

void RemoveObjectIfDamaged(const fs::path& root, const std::string& hash) {
  const fs::path object = root / kObjectsFolder / hash;
  std::error_code ignored;
  if (IsCacheKey(hash) && !HasContent(object, hash)) fs::remove(object, ignored);
}

}  // namespace peakgate
