#include "commands/why/environment/mirror.h"

#include "base/strings.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "sides/rebuild/incremental.h"

namespace peakgate::why {
namespace {

std::set<std::string> FoldersOfPrefix(const PrefixFiles& files) {
  std::set<std::string> folders;
  for (const auto& [name, file] : files) {
    for (std::size_t slash = name.rfind('/'); slash != std::string::npos;
         slash = name.rfind('/', slash - 1)) {
      if (!folders.insert(name.substr(0, slash)).second) break;
    }
  }
  return folders;
}

}  // namespace

PrefixFiles ListPrefix(const fs::path& prefix) try {
  PrefixFiles files;
  for (fs::recursive_directory_iterator at(prefix, fs::directory_options::skip_permission_denied);
       at != fs::recursive_directory_iterator(); ++at) {
    const fs::path& path = at->path();
    const std::string name = path.native().substr(prefix.native().size() + 1);
    if (name.ends_with("/__pycache__")) {
      at.disable_recursion_pending();
    } else if (at->is_symlink()) {
      fs::path link = fs::read_symlink(path);
      if (link.is_absolute() && IsAtOrBelow(link, prefix))
        link = link.lexically_relative(path.parent_path());
      files[name] = {.source = path, .link = link};
    } else if (!at->is_directory() || name == "pkgs" || name == "envs") {
      // Conda's base holds its cache and all other environments.
      at.disable_recursion_pending();
      files[name] = {.source = path};
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  throw Error("{}: cannot read: {}", Printable(prefix.native()), error.code().message());
}

// Python would take the bytecode for that of another source with the same size and time.
void Mirror::Remove(const std::string& name) const {
  const fs::path path = folder_ / name;
  fs::remove_all(path);
  DropBytecodeIn(bytecode_ / path.parent_path().relative_path(), path);
}

void Mirror::Hold(PrefixFiles files) try {
  std::set<std::string> folders = FoldersOfPrefix(files);
  // What lies below such a link would be written into its target.
  std::erase_if(files, [&](const auto& entry) { return folders.contains(entry.first); });
  // A link whose target is not here gets the one in its own environment.
  for (auto& [name, file] : files) {
    if (file.link.empty()) continue;
    const std::string target = (fs::path(name).parent_path() / file.link).lexically_normal();
    if (!files.contains(target) && !folders.contains(target)) file.link.clear();
  }

  for (const auto& [name, file] : files_) {
    if (!files.contains(name) || files.at(name) != file) Remove(name);
  }
  // Python would import an empty folder.
  for (const std::string& name : folders_) {
    if (!folders.contains(name)) fs::remove_all(folder_ / name);
  }
  fs::create_directories(folder_);
  for (const std::string& name : folders) {
    if (folders_.contains(name)) continue;
    fs::remove_all(folder_ / name);  // a job may have made it
    fs::create_directory(folder_ / name);
  }
  for (const auto& [name, file] : files) {
    if (files_.contains(name) && files_.at(name) == file) continue;
    const fs::path path = folder_ / name;
    if (!files_.empty()) fs::remove_all(path);
    if (file.needs_copy) {
      fs::copy_file(file.source, path);
    } else {
      fs::create_symlink(file.link.empty() ? file.source : file.link, path);
    }
  }
  files_ = std::move(files);
  folders_ = std::move(folders);
} catch (const fs::filesystem_error& error) {
  throw Error("{}: cannot write: {}", Printable(folder_.native()), error.code().message());
}

}  // namespace peakgate::why
