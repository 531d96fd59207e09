#include "sides/rebuild/tree_edits.h"

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/fields.h"

namespace peakgate {

bool IsExecutableFile(const fs::path& file) {
  return (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
}

std::string DescribeFileOrLink(const fs::path& path) {
  const fs::file_type type = TypeOfEntry(path);
  if (type == fs::file_type::symlink) return "link " + fs::read_symlink(path).native();
  if (type != fs::file_type::regular) return "";
  return (IsExecutableFile(path) ? "program " : "file ") + HashFile(path);
}

std::string HashOfEdits(const TreeEdits& edits) {
  Fields fields;
  for (const auto& [name, source] : edits) fields[name] = DescribeFileOrLink(source);
  return HashText(FormatFields(fields));
}

EditedFiles WriteEdits(const TreeEdits& edits, const fs::path& root) {
  // A link on the way could lead into the user's own files.
  const auto is_in_tree = [real = RealPath(root), &root](const fs::path& name) {
    return RealPath((root / name).parent_path()) == (real / name).parent_path();
  };
  EditedFiles edited;
  // All removals come first, since a folder may take a file's place.
  for (const auto& [name, source] : edits) {
    const std::string there = is_in_tree(name) ? DescribeFileOrLink(root / name) : "";
    if (there == DescribeFileOrLink(source)) continue;
    edited.names.insert(name);
    edited.adds_or_removes |= there.empty() || source.empty();
    if (there.empty()) continue;
    fs::remove(root / name);
    // Python would take an empty folder for a package.
    for (fs::path folder = fs::path(name).parent_path();
         source.empty() && !folder.empty() && fs::is_empty(root / folder);
         folder = folder.parent_path())
      fs::remove(root / folder);
  }
  for (const std::string& name : edited.names) {
    const fs::path& source = edits.at(name);
    if (source.empty()) continue;
    if (!is_in_tree(name) || HasEntry(root / name))
      throw Error("{}: a link or a folder is in its way", Printable(name));
    fs::create_directories((root / name).parent_path());
    fs::copy(source, root / name, fs::copy_options::copy_symlinks);
  }
  return edited;
}

}  // namespace peakgate
