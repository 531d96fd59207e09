#include "sides/tree/all_old.h"

#include <algorithm>

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "elf/loaded_code.h"
#include "elf/loader_patches.h"
#include "observe/tracer/sockets.h"

namespace peakgate {
namespace {

bool IsSameCode(const fs::path& copy, const fs::path& file) {
  return IsCopyOf(copy, file) ||
         HashUnlessKnown(copy, HashLoadedCode) == HashUnlessKnown(file, HashLoadedCode);
}

bool HasSameContent(const fs::path& a, const fs::path& b) {
  return TypeOfEntry(a) == fs::file_type::regular && TypeOfEntry(b) == fs::file_type::regular &&
         fs::file_size(a) == fs::file_size(b) && HashUnlessKnown(a) == HashUnlessKnown(b);
}

// A copy keeps its time, which a file that the old build made does not have.
bool IsLent(const fs::path& path, const fs::path& today) {
  return HasEntry(path) && HasEntry(today) &&
         fs::last_write_time(path) == fs::last_write_time(today);
}

// One of `changed`, if most of the sources that the file names are the project's.
fs::path ChangedSourceOf(const fs::path& file, const TodaysFiles& files,
                         const std::multimap<fs::path, fs::path>& changed) {
  const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
  if (!elf) return {};
  std::set<fs::path> foreign;
  fs::path source;
  for (const auto& [name, entry] : elf->SymbolTable()) {
    const fs::path base = fs::path(name).filename();
    if (ELF64_ST_TYPE(entry.st_info) != STT_FILE ||
        !MatchesFilter(base.native(), "*.c:*.cc:*.cpp:*.cxx:*.f:*.f90-crtstuff.c"))
      continue;
    foreign.insert(base);
    const auto found = changed.find(base);
    if (found != changed.end() && fs::last_write_time(found->second) <= fs::last_write_time(file))
      source = found->second;
  }
  if (source.empty()) return {};
  const std::size_t count = foreign.size();
  for (const fs::path& tracked : files.Tracked()) foreign.erase(tracked.filename());
  return 2 * foreign.size() < count ? source : fs::path();
}

class Inspector {
 public:
  Inspector(const OldProgram& program, const TodaysFiles& files, const Guard& guard)
      : program_(&program), files_(&files), guard_(&guard) {
    maps_.emplace_back(WithoutBase(program.today), program.tree);
    if (program.snapshot) maps_.emplace_back(program.snapshot->recorded, program.tree);
  }

  // Its place in the old tree. Nothing for what is not the project's.
  std::optional<fs::path> PlaceOf(const fs::path& path) const {
    // The cache and the temporary files may lie in the work tree.
    if (!guard_->Keeps(path)) return std::nullopt;
    // The old tree borrows git's objects, which never change.
    if (IsPreloadLibrary(path) || MatchesPattern(path.native(), "*.git/*objects*")) {
      return std::nullopt;
    }
    for (const FolderMap& map : maps_) {
      if (std::optional<fs::path> place = map.Move(path)) return place;
    }
    return std::nullopt;
  }

  // Whether using `path` is as good as using `place`.
  bool IsAsGood(const fs::path& path, const fs::path& place, bool is_read) const {
    const fs::file_type type = TypeOfEntry(path);
    if (type == fs::file_type::not_found) return !HasEntry(place);
    if (!HasEntry(place)) return MayBeShared(path, type);
    if (type != TypeOfEntry(place))
      return RealPath(path) == RealPath(place) ||
             (type == fs::file_type::symlink && RealPath(path) == files_->checkout().build);
    if (type == fs::file_type::symlink)
      return fs::read_symlink(path) == fs::read_symlink(place) ||
             PlaceOf(RealPath(path)) == RealPath(place);
    if (type == fs::file_type::directory) return !is_read || HasSameChildren(path, place);
    if (type != fs::file_type::regular) return false;  // today's socket or pipe
    return is_read ? IsSameCode(place, path) : fs::file_size(path) == fs::file_size(place);
  }

 private:
  bool MayBeShared(const fs::path& path, fs::file_type type) const {
    // A snapshot may have been built in another clone, of which nothing is known.
    if (!maps_.front().Move(path)) return type == fs::file_type::directory;
    const FileOrigin origin = files_->OriginOf(path);
    if (origin == FileOrigin::kInput) return !IsNewWork(*program_, *files_, path);
    if (origin == FileOrigin::kTracked) return program_->has_todays_test;
    if (type == fs::file_type::directory) return true;
    // Today's test is built with today's GoogleTest, and with whatever else the build downloads.
    if (program_->has_todays_test && path.native().find("/_deps/") != std::string::npos)
      return true;
    return origin == FileOrigin::kDoubtful && !program_->snapshot;
  }

  // A rebuild lists today's folder only to find a module in it, as after `pip install -e`.
  bool HasSameChildren(const fs::path& folder, const fs::path& place) const {
    if (!program_->snapshot) return true;
    const auto is_in = [](const fs::path& other) {
      return [&other](const fs::path& child) { return HasEntry(other / child.filename()); };
    };
    const std::vector<fs::path> old_children = ChildrenOf(place);
    std::vector<fs::path> added = ChildrenOf(folder);
    std::erase_if(added, is_in(place));
    return std::all_of(old_children.begin(), old_children.end(), is_in(folder)) &&
           std::all_of(added.begin(), added.end(), [&](const fs::path& child) {
             return files_->OriginOf(child) == FileOrigin::kInput &&
                    !IsNewWork(*program_, *files_, child);
           });
  }

  const OldProgram* program_;
  const TodaysFiles* files_;
  const Guard* guard_;
  std::vector<FolderMap> maps_;
};

}  // namespace

bool RequireAllOld(const OldProgram& program, const TodaysFiles& files, const Guard& guard,
                   const FileUse& run) {
  const Inspector inspector(program, files, guard);
  bool uses_todays = false;
  const auto require = [&](const fs::path& path, bool is_read, const char* what) {
    if (is_read && program.snapshot && program.snapshot->placeholders.contains(path)) {
      throw NotAllOld("it has no copy of {}", Printable(path.filename().native()));
    }
    const std::optional<fs::path> place = inspector.PlaceOf(path);
    if (!place || run.IsOutput(path)) return;
    if (!inspector.IsAsGood(path, *place, is_read)) {
      throw NotAllOld("{} today's {}, which is not the baseline's", what, Printable(path.native()));
    }
    // The loader asks about each folder of a run path.
    uses_todays |= is_read || TypeOfEntry(path) == fs::file_type::regular;
  };
  for (const pid_t server : run.servers) {
    for (const fs::path& file : FilesOfProcess(server))
      require(file, true, "it talks to a server that runs");
  }
  for (const fs::path& path : run.Inputs()) require(path, true, "it uses");
  for (const fs::path& path : run.examined) require(path, false, "it asks about");
  for (const fs::path& path : run.missing) require(path, false, "it looks for");
  return uses_todays;
}

void RequireNoCopyOfTodays(const OldProgram& program, const TodaysFiles& files,
                           const FileUse& run) {
  const FolderMap to_tree(WithoutBase(files.checkout()), program.tree);
  const FolderMap to_today(WithoutBase(program.tree), files.checkout());
  std::multimap<fs::path, fs::path> changed;
  for (const fs::path& file : files.ChangedSince(program.commit)) {
    const fs::path old = to_tree.Move(file).value();
    if (TypeOfEntry(file) == fs::file_type::regular && !fs::is_empty(file) && HasEntry(old) &&
        !HasSameContent(old, file))
      changed.emplace(file.filename(), file);
  }
  if (changed.empty()) return;
  std::set<fs::path> used = run.Inputs();
  // Python only asks about a module that it has compiled.
  used.insert(run.examined.begin(), run.examined.end());
  for (const fs::path& path : used) {
    const fs::path today = to_today.Move(path).value_or(path);
    const auto require_none = [&](const fs::path& source, const char* relation) {
      if (source.empty() || files.Tracked().contains(today) || run.IsOutput(path) ||
          !IsLent(path, today))
        return;
      throw NotAllOld(
          "it uses {}, which {} today's {}; have the build make it, or run the project from its "
          "own folders",
          Printable(today.native()), relation, Printable(source.native()));
    };
    const auto [first, last] = changed.equal_range(path.filename());
    for (auto it = first; it != last; ++it) {
      if (HasSameContent(path, it->second)) require_none(it->second, "is a copy of");
    }
    const bool is_code = run.programs.contains(path) || run.libraries.contains(path);
    if (is_code && !program.snapshot && to_tree.Move(today))
      require_none(ChangedSourceOf(today, files, changed), "was compiled from");
  }
}

fs::path PackageRootOf(const fs::path& file) {
  fs::path top = file.parent_path();
  while (top.has_relative_path() && PathExists(top / "__init__.py")) top = top.parent_path();
  return top;
}

void RequireNoStaleInstall(const OldProgram& program, const TodaysFiles& files,
                           const FileUse& today) {
  const FolderMap to_tree(WithoutBase(files.checkout()), program.tree);
  for (const fs::path& source : files.ChangedSince(program.commit)) {
    if (source.extension() != ".py" || !HasEntry(source) || today.read.contains(source)) continue;
    const fs::path top = PackageRootOf(source);
    const std::string ending = "-packages/" + source.lexically_relative(top).native();
    for (const fs::path& installed : today.read) {
      if (!installed.native().ends_with(ending) || HasSameContent(installed, source)) continue;
      // A lone script may share its name with a module by chance.
      if (top == source.parent_path() && !HasSameContent(installed, to_tree.Move(source).value()))
        continue;
      throw StaleEnvironment(
          "It imports {}, which is not today's {}, so the change would not be measured. Install "
          "the project again, or with pip install -e.",
          Printable(installed.native()), Printable(source.native()));
    }
  }
}

bool IsNewWork(const OldProgram& program, const TodaysFiles& files, const fs::path& path) {
  return !(program.snapshot && program.snapshot->inputs.contains(path)) &&
         files.IsUncommittedWork(path);
}

std::vector<fs::path> OldFilesThatDiffer(const OldProgram& program, const FileUse& run) {
  const FolderMap to_today(WithoutBase(program.tree), program.today);
  std::vector<fs::path> differing;
  for (const fs::path& copy : run.Inputs()) {
    const std::optional<fs::path> today = to_today.Move(copy);
    if (!today || TypeOfEntry(copy) != fs::file_type::regular ||
        copy.native().find("/.git/") != std::string::npos ||
        IsInPackagesBelow(program.tree.root, copy))
      continue;
    if (!fs::is_regular_file(*today) || !IsSameCode(copy, *today)) differing.push_back(*today);
  }
  return differing;
}

}  // namespace peakgate
