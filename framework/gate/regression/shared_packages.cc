#include "gate/regression/shared_packages.h"

#include <algorithm>
#include <functional>

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/changes/changed_files.h"
#include "sides/dependencies.h"

namespace peakgate {
namespace {

struct ChangedLockFile {
  LockEntries before;
  LockEntries after;
};

// An entry that one file lacks may have moved to or from another.
Requirements EntryOf(const std::string& name, const ChangedLockFile& file,
                     const std::map<std::string, ChangedLockFile>& files,
                     LockEntries ChangedLockFile::*side) {
  if ((file.*side).contains(name)) return (file.*side).at(name);
  Requirements found;
  for (const auto& [path, other] : files) {
    if ((other.*side).contains(name))
      found.insert((other.*side).at(name).begin(), (other.*side).at(name).end());
  }
  return found;
}

LockEntries UnchangedEntries(const ChangedFiles& changed) {
  LockEntries entries;
  for (const fs::path& file : ChildrenOf(changed.repository().Root())) {
    if (!IsLockFile(file) || changed.names().contains(file.filename())) continue;
    for (auto& [name, requirements] : ParseLockFile(file, TryReadFile(file).value_or("")))
      entries[name].merge(requirements);
  }
  return entries;
}

std::vector<LockChange> FindLockChanges(const ChangedFiles& changed) {
  std::map<std::string, ChangedLockFile> files;
  for (const std::string& name : changed.names()) {
    if (!IsLockFile(name)) continue;
    files[name] = {ParseLockFile(name, changed.Before(name).value_or("")),
                   ParseLockFile(name, changed.After(name).value_or(""))};
  }
  if (files.empty()) return {};
  LockEntries unchanged = UnchangedEntries(changed);
  std::vector<LockChange> changes;
  for (const auto& [path, file] : files) {
    LockEntries either = file.before;
    either.insert(file.after.begin(), file.after.end());
    for (const auto& [name, requirements] : either) {
      LockChange change{name, path, EntryOf(name, file, files, &ChangedLockFile::before),
                        EntryOf(name, file, files, &ChangedLockFile::after), unchanged[name]};
      if (change.before != change.after) changes.push_back(std::move(change));
    }
  }
  return changes;
}

const Package* UsedPackage(const Packages& packages, const std::string& name) {
  for (const auto& [own_name, package] : packages) {
    if ((own_name == name || package.aliases.contains(name)) && !package.used.empty())
      return &package;
  }
  return nullptr;
}

bool IsAllowedBy(const Requirements& requirements, const Package& package) {
  return requirements.empty() ||
         std::ranges::any_of(requirements, [&](const auto& one) { return Meets(package, one); });
}

bool IsPinnedBy(const Requirements& requirements, const Package& package) {
  return std::ranges::any_of(requirements, [&](const Requirement& one) {
    return !PinnedVersion(one).empty() && Meets(package, one);
  });
}

std::string TextOfEntry(const Requirements& requirements) {
  std::vector<std::string> texts;
  for (const Requirement& one : requirements) texts.push_back(TextOf(one));
  return Printable(Join(texts, " or "));
}

// vcpkg takes the lowest version that an entry allows.
bool IsLowestOfVcpkg(const LockChange& change, const Package& package) {
  const Requirements lowest = {{">=" + package.version}};
  return fs::path(change.file).filename() == "vcpkg.json" &&
         (change.before == lowest || change.after == lowest);
}

// Whether both sides ran one version, although the entries ask for two.
bool IsShared(const LockChange& change, const Package& before, const Package& today) {
  const auto has_source = [](const Requirement& one) { return !one.source.empty(); };
  // Two commits of a package often have one version.
  if (std::ranges::any_of(change.before, has_source) ||
      std::ranges::any_of(change.after, has_source)) {
    return std::ranges::any_of(today.used,
                               [&](const fs::path& file) { return before.used.contains(file); });
  }
  if (before.Text() != today.Text()) return false;
  const bool meets_old = IsAllowedBy(change.before, today);
  const bool meets_new = IsAllowedBy(change.after, today);
  if (meets_old && meets_new) return IsLowestOfVcpkg(change, today);
  // A file for the manual or for an example says nothing of this environment. So it takes two of
  // these three signs.
  const bool names_it =
      (meets_old && !change.before.empty()) || (meets_new && !change.after.empty());
  const fs::path folder = fs::path(change.file).parent_path();
  const bool is_at_root = folder.empty() || folder == "requirements";
  const bool has_no_rival = !IsPinnedBy(change.elsewhere, today);
  return names_it ? is_at_root || has_no_rival : is_at_root && has_no_rival;
}

// "libpng16.so.16" is of libpng, and "libboost_json.a" of boost.
bool IsLibraryOf(const std::string& package, const fs::path& file) {
  static const std::map<std::string, std::string> stems = {
      {"zlib", "z"},        {"openssl", "crypto"}, {"bzip2", "bz2"},
      {"xz-utils", "lzma"}, {"abseil", "absl"},    {"onetbb", "tbb"}};
  const std::string name = PackageName(file.filename().native());
  if (!MatchesFilter(file.filename().native(), "lib*.so:lib*.so.*:lib*.a")) return false;
  std::string stem = stems.contains(package) ? stems.at(package) : package;
  if (!stem.starts_with("lib")) stem.insert(0, "lib");
  return name.starts_with(stem) && name.find_first_of("-0123456789", stem.size()) == stem.size();
}

// Where no package manager's files tell its version, the very same library shows that it is shared.
bool IsSharedLibrary(const LockChange& change, const PackageUse& old_side,
                     const PackageUse& today) {
  const auto excludes = [](const Requirements& entry, const Requirements& other) {
    return std::ranges::any_of(other, [&](const Requirement& one) {
      return !PinnedVersion(one).empty() && !IsAllowedBy(entry, {.version = PinnedVersion(one)});
    });
  };
  return IsLockFileOfCpp(change.file) &&
         (excludes(change.before, change.after) || excludes(change.after, change.before)) &&
         std::ranges::any_of(today.files, [&](const fs::path& file) {
           return IsLibraryOf(change.name, file) && old_side.files.contains(file);
         });
}

// A snapshot's copy of a library stands for today's file, if that is the same.
void AddLibrariesAsRecorded(const Assertion& assertion, const Environment& recorded,
                            const std::set<fs::path>& todays, std::set<fs::path>& files) {
  const auto archives = DependenciesOf(assertion.project, {});
  for (const fs::path& file : todays) {
    const std::string name = file.filename();
    const auto library = recorded.libraries.find(name);
    const auto archive = recorded.dependencies.find(name);
    if ((library != recorded.libraries.end() && library->second.hash == HashUnlessKnown(file)) ||
        (archive != recorded.dependencies.end() && archives.contains(name) &&
         archives.at(name) == archive->second))
      files.insert(file);
  }
}

}  // namespace

std::vector<LockChange> LockChangesSince(const Project& project, const std::string& commit) {
  return Remember(project, "lock changes since " + commit, [&] {
    const auto changed = FilesChangedSince(project, commit);
    return changed ? FindLockChanges(*changed) : std::vector<LockChange>();
  });
}

std::vector<SharedPackage> FindSharedPackages(const std::vector<LockChange>& changes,
                                              const PackageUse& old_side, const PackageUse& today) {
  std::vector<SharedPackage> shared;
  for (const LockChange& change : changes) {
    if (std::ranges::count(shared, Printable(change.name), &SharedPackage::name) > 0) continue;
    const Package* before = UsedPackage(old_side.packages, change.name);
    const Package* now = UsedPackage(today.packages, change.name);
    if (now == nullptr ? !IsSharedLibrary(change, old_side, today)
                       : before == nullptr || !IsShared(change, *before, *now))
      continue;
    SharedPackage& one =
        shared.emplace_back(SharedPackage{Printable(change.name), Printable(change.file),
                                          TextOfEntry(change.before), TextOfEntry(change.after)});
    if (now == nullptr) continue;
    const auto has_build = [](const Requirement& entry) { return !entry.build.empty(); };
    one.installed =
        Printable(std::ranges::any_of(change.after, has_build) ? now->Text() : now->version);
    one.is_stale = !IsAllowedBy(change.after, *now) && !change.after.empty() &&
                   change.after.begin()->source.empty();
  }
  return shared;
}

std::vector<SharedPackage> SharedPackagesOf(const Assertion& assertion,
                                            const BaselineEvidence& against) {
  const Project& project = assertion.project;
  const Baseline& baseline = against.baseline;
  const auto run = std::ranges::find_if(against.runs, std::mem_fn(&OldRun::HasRatio));
  if (run == against.runs.end() || !IsEverRun(project.suite)) return {};
  std::vector<LockChange> changes = LockChangesSince(project, baseline.commit);
  if (changes.empty()) return {};
  // The branch may have taken in a change that the base revision has accepted.
  if (baseline.accepted_since_base) {
    const std::vector<LockChange> own = LockChangesSince(project, baseline.base);
    std::erase_if(changes, [&](const LockChange& change) {
      return std::ranges::count(own, change.name, &LockChange::name) == 0;
    });
  }
  const Comparison& comparison = run->comparison.value();
  PackageUse today{
      FilesInUse(project.suite, assertion.subject->TodaysUse(), comparison.new_side.libraries)};
  PackageUse old_side{
      FilesInUse(run->side.program.value().suite, run->use, comparison.old_side.libraries)};
  today.packages = PackagesAround(today.files);
  if (run->side.method == Method::kSnapshot && baseline.record) {
    const Environment& recorded = baseline.record->environment;
    std::set<fs::path> candidates = today.files;
    // Two versions of a package may have the same library.
    for (const auto& [name, package] : today.packages) {
      if (!recorded.packages.contains(name) || recorded.packages.at(name) == package.Text())
        continue;
      for (const fs::path& file : package.used) candidates.erase(file);
    }
    AddLibrariesAsRecorded(assertion, recorded, candidates, old_side.files);
  }
  old_side.packages = PackagesAround(old_side.files);
  return FindSharedPackages(changes, old_side, today);
}

}  // namespace peakgate
