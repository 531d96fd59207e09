#include "sides/tree/inventory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <functional>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/fields.h"
#include "sides/tree/checkout.h"

namespace peakgate {
namespace {

// It has "folder", "link TARGET" or "file MODE SECONDS NANOSECONDS SIZE HASH" for each path.
fs::path InventoryFile(const fs::path& entry) { return entry / "inventory"; }
fs::path CleanFile(const fs::path& entry) { return entry / "clean"; }

// Without a file's hash. Empty for what cannot be brought back, such as a socket.
std::string DescribeEntry(const fs::path& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return "";
  if (S_ISDIR(status.st_mode)) return "folder";
  if (S_ISLNK(status.st_mode)) return "link " + fs::read_symlink(path).native();
  if (!S_ISREG(status.st_mode)) return "";
  return fmt::format("file {} {} {} {} ", status.st_mode & ALLPERMS, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_size);
}

bool IsAsListed(const std::string& description, const std::string& listed) {
  return description.starts_with("file ") ? listed.starts_with(description) : listed == description;
}

// Hands over each path below the folder, parents first, and enters those for which it gets true.
void Walk(const fs::path& folder,
          const std::function<bool(const fs::path&, const std::string&)>& visit) {
  for (const fs::path& child : ChildrenOf(folder)) {
    const std::string description = DescribeEntry(child);
    if (visit(child, description) && description == "folder") Walk(child, visit);
  }
}

bool HasHash(const fs::path& file, const std::string& hash) {
  return TypeOfEntry(file) == fs::file_type::regular && HashFile(file) == hash;
}

// A build that goes on in the tree must find each file's time as it was.
bool RestoreFile(const fs::path& file, const fs::path& original,
                 const std::vector<std::string>& listed) {
  if (!HasHash(file, listed.at(5))) {
    if (!HasHash(original, listed.at(5))) return false;
    fs::remove(file);
    fs::copy_file(original, file);
  }
  fs::permissions(file, static_cast<fs::perms>(std::stoi(listed[1])));
  const timespec time{std::stoll(listed[2]), std::stoll(listed[3])};
  const std::array times = {time, time};
  return ::utimensat(AT_FDCWD, file.c_str(), times.data(), 0) == 0;
}

bool UndoChanges(const fs::path& entry, Fields wanted) {
  const fs::path tree = TreeOf(entry);
  Walk(tree, [&](const fs::path& path, const std::string& description) {
    const auto listed = wanted.find(path.native().substr(tree.native().size() + 1));
    if (listed != wanted.end() && IsAsListed(description, listed->second)) {
      wanted.erase(listed);
      return true;
    }
    const bool may_be_whole = listed != wanted.end() && listed->second.starts_with("file ") &&
                              description.starts_with("file ");
    if (listed == wanted.end()) RemoveFolder(*Rebase(path, tree, OriginalsOf(entry)));
    if (!may_be_whole) RemoveFolder(path);
    return false;
  });
  for (const auto& [name, listed] : wanted) {
    fs::create_directories((tree / name).parent_path());
    if (listed == "folder") {
      fs::create_directory(tree / name);
    } else if (listed.starts_with("link ")) {
      fs::create_symlink(listed.substr(listed.find(' ') + 1), tree / name);
    } else if (!RestoreFile(tree / name, OriginalsOf(entry) / name, Split(listed, ' '))) {
      return false;
    }
  }
  return true;
}

}  // namespace

void TakeInventory(const fs::path& entry, const std::string& run_id) {
  const fs::path tree = TreeOf(entry);
  const Fields before = ReadFields(InventoryFile(entry)).value_or(Fields());
  Fields inventory;
  Walk(tree, [&](const fs::path& path, std::string description) {
    const std::string name = path.native().substr(tree.native().size() + 1);
    if (description.starts_with("file ")) {
      const std::string known = FieldOf(before, name);
      description = IsAsListed(description, known) ? known : description + HashFile(path);
    }
    if (!description.empty()) inventory[name] = description;
    return true;
  });
  RemoveFolder(OriginalsOf(entry));
  WriteFields(InventoryFile(entry), inventory);
  MarkTreeClean(entry, run_id);
}

void MarkTreeInUse(const fs::path& entry) { fs::remove(CleanFile(entry)); }

void MarkTreeClean(const fs::path& entry, const std::string& run_id) {
  WriteFileQuickly(CleanFile(entry), run_id);
}

bool IsTreeLarge(const fs::path& entry) {
  constexpr std::uintmax_t kLargestSmallInventoryBytes = 256 << 10;
  std::error_code absent;
  return fs::file_size(InventoryFile(entry), absent) > kLargestSmallInventoryBytes && !absent;
}

bool RestoreTree(const fs::path& entry, const std::string& run_id) {
  if (TryReadFile(CleanFile(entry)) == run_id) return true;
  try {
    const std::optional<Fields> inventory = ReadFields(InventoryFile(entry));
    if (!inventory || !UndoChanges(entry, *inventory)) return false;
    MarkTreeClean(entry, run_id);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace peakgate
