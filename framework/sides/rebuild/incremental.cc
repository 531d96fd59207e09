#include "sides/rebuild/incremental.h"

#include <algorithm>

#include "core/settings/suite_list.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/tracer/file_use.h"
#include "sides/changes/changed_files.h"
#include "sides/rebuild/setup.h"

namespace peakgate {
namespace {

bool ConcernsSetup(const EditedFiles& edited, const Suite& today, const fs::path& entry) {
  const SetupUse use = SetupUseOf(entry);
  const bool is_unknown = use.made.empty() && !SetupListedIn(today.source_dir).empty();
  return std::any_of(edited.names.begin(), edited.names.end(), [&](const fs::path& name) {
    return is_unknown || name.filename() == "peakgate.json" || use.read.contains(name) ||
           (edited.adds_or_removes && use.read.contains(name.parent_path()));
  });
}

// Whether the compiler has told the build what each object includes.
bool HasDependencyFiles(const fs::path& folder) {
  const fs::recursive_directory_iterator files(folder);
  return std::any_of(begin(files), end(files), [](const fs::directory_entry& file) {
    return MatchesFilter(file.path().filename().native(), "*.d:*.Po:*.Plo:.ninja_deps") &&
           file.is_regular_file();
  });
}

}  // namespace

Update UpdateAfter(const EditedFiles& edited, const std::set<std::string>& read, const Suite& today,
                   const Checkout& tree, const fs::path& entry) {
  if (ConcernsSetup(edited, today, entry)) return Update::kStartAfresh;
  const auto reads = [&](const auto& is_of_kind) {
    return std::any_of(read.begin(), read.end(), is_of_kind);
  };
  const bool reads_recipe = reads([](const fs::path& name) { return !IsCompiledSource(name); });
  if (!IsListed(today)) {
    const bool has_build_file = std::any_of(edited.names.begin(), edited.names.end(), IsBuildFile);
    return edited.adds_or_removes || reads_recipe || has_build_file ? Update::kConfigure
                                                                    : Update::kBuild;
  }
  if (today.build_command.empty()) return Update::kBuild;
  // Make notices neither a changed flag, nor a removed source, nor a header that no rule names.
  const bool reads_header = reads([](const fs::path& name) {
    return !MatchesFilter(name.extension().native(), ".c:.cc:.cpp:.cxx:.cu:.hip");
  });
  return edited.adds_or_removes || reads_recipe || (reads_header && !HasDependencyFiles(tree.base))
             ? Update::kStartAfresh
             : Update::kBuild;
}

void DropBytecodeIn(const fs::path& folder, const fs::path& source) {
  if (source.extension() != ".py") return;
  for (const fs::path& file : ChildrenOf(folder)) {
    if (file.extension() == ".pyc" &&
        file.filename().native().starts_with(source.stem().native() + "."))
      fs::remove(file);
  }
}

void DropBytecodeOf(const EditedFiles& edited, const Checkout& tree, const fs::path& entry) {
  for (const fs::path name : edited.names) {
    const fs::path folder = (tree.root / name).parent_path();
    for (const fs::path& place :
         {entry / kBytecodeFolder / folder.relative_path(), folder / "__pycache__"}) {
      if (IsInside(place, entry)) DropBytecodeIn(place, name);
    }
  }
}

}  // namespace peakgate
