#include "sides/tree/changed_inputs.h"

#include <algorithm>
#include <fstream>

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/changes/changed_files.h"
#include "sides/changes/lock_files.h"
#include "sides/tree/all_old.h"
#include "sides/tree/inventory.h"

namespace peakgate {
namespace {

bool IsCode(const fs::path& file) {
  std::string start(4, '\0');
  if (fs::is_regular_file(file))
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return IsScript(file) || IsCompiledSource(file) || IsBuildFile(file) || IsLockFile(file) ||
         MatchesFilter(file.filename().native(), "pyproject.toml:.python?version") ||
         file.extension() == ".pyc" || start.starts_with("#!") || start == "\177ELF";
}

// The build may have copied it from among the sources.
bool IsCopyOfAny(const fs::path& file, const std::vector<fs::path>& sources) {
  return fs::is_regular_file(file) &&
         std::any_of(sources.begin(), sources.end(), [&](const fs::path& source) {
           return fs::is_regular_file(source) && fs::file_size(source) == fs::file_size(file) &&
                  HashUnlessKnown(source) == HashUnlessKnown(file);
         });
}

}  // namespace

std::set<fs::path> ChangedInputs(const Project& project, const std::string& commit,
                                 const FileUse& todays_use) {
  std::set<fs::path> inputs;
  for (const fs::path& file : TodaysFiles(project, todays_use).ChangedSince(commit)) {
    const bool may_be_read = todays_use.is_known
                                 ? todays_use.read.contains(file) && !todays_use.IsOutput(file)
                                 : !IsDocument(file) && !file.filename().native().starts_with('.');
    if (may_be_read && fs::is_regular_file(file) && !IsCode(file)) inputs.insert(file);
  }
  return inputs;
}

std::set<fs::path> ChangedInputs(const Project& project, const OldProgram& program,
                                 const FileUse& old_use, const FileUse& todays_use) {
  const TodaysFiles files(project, todays_use);
  const std::vector<fs::path> changed = files.ChangedSince(program.commit);
  std::set<fs::path> inputs;
  FileUse data = old_use;
  data.programs.clear();
  std::erase_if(data.read, [&](const fs::path& file) {
    return !IsAtOrBelow(file, program.tree.base) || IsCode(file);
  });
  for (const fs::path& file : OldFilesThatDiffer(program, data)) {
    if (todays_use.IsOutput(file) || IsCode(file) || fs::is_directory(file)) continue;
    if (std::count(changed.begin(), changed.end(), file) > 0 || files.Tracked().contains(file) ||
        IsCopyOfAny(file, changed))
      inputs.insert(file);
  }
  return inputs;
}

void PlaceTodaysInputs(const OldProgram& program, const std::set<fs::path>& files) {
  const FolderMap to_tree(WithoutBase(program.today), program.tree);
  for (const fs::path& file : files) {
    const fs::path place = to_tree.Move(file).value();
    // A link on the way may lead to the user's own files.
    if (!IsInside(place.parent_path(), program.tree.base)) continue;
    const fs::path original =
        Rebase(place, TreeOf(program.entry), OriginalsOf(program.entry)).value();
    if (TypeOfEntry(place) == fs::file_type::regular && !HasEntry(original)) {
      fs::create_directories(original.parent_path());
      fs::rename(place, original);
    }
    RemoveFolder(place);
    fs::create_directories(place.parent_path());
    if (fs::is_regular_file(file)) fs::copy_file(file, place);
  }
}

}  // namespace peakgate
