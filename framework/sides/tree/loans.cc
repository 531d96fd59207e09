#include "sides/tree/loans.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/tree/all_old.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// A copy is safe also from a run that is not traced, so what is small is always copied.
constexpr std::uintmax_t kMostCopiedBytes = 16 << 20;
constexpr std::uintmax_t kMostBytesWithoutLinks = std::uintmax_t{1} << 30;

bool IsWithin(const fs::path& path, std::uintmax_t most_bytes) {
  constexpr std::uintmax_t kLeastEntryBytes = 16 << 10;  // many small files are slow to copy too
  std::error_code error;
  if (!fs::is_directory(path, error)) return fs::file_size(path, error) <= most_bytes;
  std::uintmax_t bytes = 0;
  for (fs::recursive_directory_iterator it(path, error), end;
       !error && it != end && bytes <= most_bytes; it.increment(error)) {
    std::error_code gone;
    bytes += std::max(kLeastEntryBytes, it->is_regular_file(gone) ? it->file_size(gone) : 0);
  }
  return bytes <= most_bytes;
}

bool CanBeLent(FileOrigin origin) {
  return origin == FileOrigin::kInput || origin == FileOrigin::kDoubtful;
}

// A package that it lacks there is one that the commit does not ask for, and may be what slows
// today's side. Today's test may need it, though.
bool HoldsOwnPackages(const OldProgram& program, const fs::path& old_folder) {
  const fs::path& base = program.tree.base;
  if (program.has_todays_test || !HasEntry(old_folder)) return false;
  const auto is_metadata = [](const fs::path& entry) { return entry.extension() == ".dist-info"; };
  return IsInPackagesBelow(base, old_folder) ||
         MatchesPattern(old_folder.lexically_relative(base).native() + "/", "*/node_modules/*") ||
         std::ranges::any_of(ChildrenOf(old_folder), is_metadata);  // as by `pip install --target`
}

}  // namespace

Loans::Loans(const OldProgram& program, const TodaysFiles& files, const fs::path& working_folder,
             bool may_link)
    : program_(&program),
      files_(&files),
      to_today_(program.tree, files.checkout()),
      to_tree_(files.checkout(), program.tree),
      may_link_(may_link) {
  std::vector<fs::path> needed = program.suite.runtime_files;
  needed.push_back(working_folder);
  for (const fs::path& path : needed) {
    const std::optional<Lacking> lacking = FirstLacking(PlainPath(path), {});
    if (lacking && lacking->origin == FileOrigin::kInput) Want(lacking->path);
  }
}

// The first part of the path that the tree lacks and today's folders have. A folder that holds
// tracked or built files is passed through.
std::optional<Loans::Lacking> Loans::FirstLacking(const fs::path& old_path,
                                                  const FileUse& run) const {
  if (!IsAtOrBelow(old_path, program_->tree.base) || HasEntry(old_path)) return std::nullopt;
  fs::path place = program_->tree.base;
  for (const fs::path& part : old_path.lexically_relative(place)) {
    place /= part;
    if (HasEntry(place) || run.written.contains(place)) continue;
    Lacking lacking{to_today_.Move(place).value()};
    if (!HasEntry(lacking.path) || HoldsOwnPackages(*program_, place.parent_path()))
      return std::nullopt;
    lacking.origin = files_->OriginOf(lacking.path);
    const bool is_mixed =
        lacking.origin == FileOrigin::kTracked || lacking.origin == FileOrigin::kBuilt;
    if (is_mixed && place != old_path) continue;
    // Today's test comes with the data that it asks for.
    if (lacking.origin == FileOrigin::kTracked && program_->has_todays_test)
      lacking.origin = FileOrigin::kInput;
    return lacking;
  }
  return std::nullopt;
}

std::vector<Loans::Lacking> Loans::LackingIn(const fs::path& old_folder, const FileUse& run) const {
  std::vector<Lacking> lacking;
  const Checkout& tree = program_->tree;
  if ((!IsAtOrBelow(old_folder, tree.root) && !IsAtOrBelow(old_folder, tree.build)) ||
      TypeOfEntry(old_folder) != fs::file_type::directory || run.IsOutput(old_folder) ||
      HoldsOwnPackages(*program_, old_folder)) {
    return lacking;
  }
  for (const fs::path& child : ChildrenOf(to_today_.Move(old_folder).value())) {
    const fs::path place = old_folder / child.filename();
    if (!HasEntry(place) && !run.written.contains(place))
      lacking.push_back({child, files_->OriginOf(child)});
  }
  return lacking;
}

bool Loans::Want(const fs::path& path) { return wanted_.insert(path).second; }

bool Loans::WantInputsIn(const fs::path& old_folder, const FileUse& run) {
  bool added = false;
  for (const auto& [path, origin] : LackingIn(old_folder, run)) {
    if (origin == FileOrigin::kInput && !IsNewWork(*program_, *files_, path)) added |= Want(path);
  }
  return added;
}

fs::path Loans::UnbuiltFileIn(const FileUse& run) const {
  for (const fs::path& path : run.missing) {
    const std::optional<Lacking> lacking = FirstLacking(path, run);
    if (lacking &&
        (lacking->origin == FileOrigin::kBuilt || lacking->origin == FileOrigin::kDoubtful)) {
      return lacking->path;
    }
  }
  if (program_->snapshot) return {};  // it has all that was in a folder when it was recorded
  for (const fs::path& folder : run.read) {
    for (const auto& [path, origin] : LackingIn(folder, run)) {
      if (origin == FileOrigin::kBuilt) return path;
    }
  }
  return {};
}

bool Loans::Extend(const FileUse& run, bool failed) {
  bool added = false;
  for (auto path = run.missing.rbegin(); path != run.missing.rend(); ++path) {
    const std::optional<Lacking> lacking = FirstLacking(*path, run);
    if (!lacking || !CanBeLent(lacking->origin)) continue;
    if ((!failed && IsNewWork(*program_, *files_, lacking->path)) || !Want(lacking->path)) continue;
    added = true;
    // It may go on to read the rest of such a folder, in calls that are not traced.
    const fs::path folder = lacking->path.parent_path();
    const auto is_beside = [&](const fs::path& other) { return other.parent_path() == folder; };
    if (folder != files_->checkout().project &&
        std::count_if(wanted_.begin(), wanted_.end(), is_beside) > 1) {
      WantInputsIn(to_tree_.Move(folder).value(), run);
    }
    // It failed for the last one, and might have gone on to make the others.
    if (failed) return true;
  }
  for (const fs::path& folder : run.read) added |= WantInputsIn(folder, run);
  if (added || !failed) return added;

  // Such as a database, which is opened for writing and made if it is missing.
  std::vector<fs::path> tried = run.missing;
  tried.insert(tried.end(), run.written.begin(), run.written.end());
  for (const fs::path& place : tried) {
    const std::optional<fs::path> path = to_today_.Move(place);
    if (path && HasEntry(*path) && files_->OriginOf(*path) == FileOrigin::kUpdated) {
      added |= changed_.insert(*path).second;
      added |= Want(*path);
    }
  }
  return added;
}

bool Loans::MayHoldBuiltFiles() const {
  return std::any_of(wanted_.begin(), wanted_.end(), [this](const fs::path& path) {
    return files_->OriginOf(path) != FileOrigin::kTracked && files_->IsNewerThanBuildFolder(path);
  });
}

bool Loans::ExtendBlindly() {
  bool added = false;
  for (std::vector<fs::path> pending = {program_->tree.root}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    added |= WantInputsIn(folder, {});
    for (const fs::path& child : ChildrenOf(folder)) {
      if (TypeOfEntry(child) == fs::file_type::directory && child.filename() != ".git" &&
          child != program_->tree.build) {
        pending.push_back(child);
      }
    }
  }
  return added;
}

bool Loans::StopLinking(const fs::path& refused) {
  bool added = false;
  for (const auto& [target, path] : links_) {
    if (IsAtOrBelow(refused, target))
      added |= changed_.insert(*Rebase(refused, target, path)).second;
  }
  return added;
}

bool Loans::MustBeTakenApart(const fs::path& folder) const {
  const auto changed = changed_.lower_bound(folder);
  return (changed != changed_.end() && IsAtOrBelow(*changed, folder)) ||
         files_->HoldsOutput(RealPath(folder));
}

// A command's script is code, also once it has moved.
fs::path Loans::OldVersionOf(const fs::path& path) const {
  if (!IsCommandLine(program_->suite) || !files_->Tracked().contains(path)) return {};
  return to_tree_.Move(files_->NameAt(program_->commit, path)).value();
}

void Loans::LendEntry(const fs::path& path, const fs::path& place, bool is_copied) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (HasEntry(place) || error) return;
  const bool is_folder = type == fs::file_type::directory;
  // Packages know their own place, and a link within a folder may lead back to it.
  const bool stays = IsPackageEnvironment(path) || (!is_folder && type != fs::file_type::regular) ||
                     (is_copied && TypeOfEntry(path) == fs::file_type::symlink);
  is_copied = !stays &&
              (is_copied || IsWithin(path, may_link_ ? kMostCopiedBytes : kMostBytesWithoutLinks));
  if (!is_copied && !MustBeTakenApart(path)) {
    if (!may_link_ && !stays) {
      throw Error(
          "{}: the baseline may need it, but it is too large to copy, and this system does not "
          "allow the ptrace that would make a link safe; allow ptrace, or move it out of the work "
          "tree",
          path.string());
    }
    fs::create_symlink(RealPath(path), place);
    links_[RealPath(path)] = path;
  } else if (is_folder) {
    fs::create_directory(place);
    for (const fs::path& child : ChildrenOf(path)) {
      const FileOrigin origin = files_->OriginOf(RealPath(path) / child.filename());
      if (origin != FileOrigin::kOutput && origin != FileOrigin::kUpdated)
        LendEntry(child, place / child.filename(), is_copied);
    }
  } else if (const fs::path old = OldVersionOf(path); HasEntry(old)) {
    fs::copy_file(old, place);
  } else if (fs::copy_file(path, place, error)) {
    fs::last_write_time(place, fs::last_write_time(path));
  } else if (error != std::errc::permission_denied) {
    throw Error("cannot copy {} to {}: {}", path.string(), place.string(), error.message());
  }
}

void Loans::Lend() {
  links_.clear();
  lent_.clear();
  for (const fs::path& path : wanted_) {
    const fs::path place = to_tree_.Move(path).value();
    // A link on the way leads out of the tree, to where it is already.
    if (!IsInside(place.parent_path(), program_->tree.base) || HasEntry(place)) continue;
    fs::create_directories(place.parent_path());
    lent_.emplace_back([](const std::string& lent) { RemoveFolder(lent); }, place);
    LendEntry(path, place, /*is_copied=*/false);
  }
}

std::vector<fs::path> Loans::Targets() const {
  std::vector<fs::path> targets;
  targets.reserve(links_.size());
  for (const auto& [target, path] : links_) targets.push_back(target);
  return targets;
}

}  // namespace peakgate
