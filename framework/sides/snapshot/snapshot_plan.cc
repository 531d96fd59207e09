#include "sides/snapshot/snapshot_plan.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "sides/snapshot/compiled_paths.h"
#include "sides/tree/todays_files.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// Of the tracked files, which serve only a clone that lacks the commit.
constexpr std::uintmax_t kMostTrackedBytes = 256 << 20;
constexpr int kMostTrackedFiles = 2000;
constexpr std::size_t kMostUntrackedFiles = 10000;

class Planner {
 public:
  Planner(const Project& project, const RecordedUse& use, SnapshotPlan& plan)
      : suite_(&project.suite),
        use_(&use),
        plan_(&plan),
        files_(project, no_run_),
        today_(CheckoutOf(project.suite, project.repository.get())),
        to_places_(WithoutBase(today_), PlacesInSnapshot()) {
    plan.manifest.folders = WithoutBase(files_.checkout());
  }

  // Returns its place. It keeps the name that it was loaded by, which is often a link's.
  std::string AddOwnCode(const fs::path& spelt) {
    const fs::path real = RealPath(spelt);
    plan_->code.insert(real);
    if (!to_places_.Move(real)) {
      std::string place = PlacesInSnapshot().build / "peakgate/elsewhere" / spelt.filename();
      AddFile(real, place);
      return place;
    }
    fs::path path = RealPath(spelt.parent_path()) / spelt.filename();
    const std::string place = to_places_.Move(path).value_or(*to_places_.Move(real));
    while (TypeOfEntry(path) == fs::file_type::symlink) {
      if (const std::optional<fs::path> link = to_places_.Move(path)) AddLink(path, *link);
      const fs::path target = path.parent_path() / fs::read_symlink(path);
      path = RealPath(target.parent_path()) / target.filename();
    }
    AddFile(real, *to_places_.Move(real));
    return place;
  }

  void AddLibrary(const fs::path& reported, bool is_linked) {
    if (reported.empty() || IsHostLibrary(reported)) return;
    // Dots may follow a link, so only the file system can resolve them.
    const fs::path library = RealPath(reported.parent_path()) / reported.filename();
    if (!fs::is_regular_file(library)) {
      plan_->notes.push_back(
          fmt::format("{} was loaded but is gone, so the snapshot lacks it.", reported.string()));
    } else if (BelongsToProject(library, *suite_) && !IsInPackagesBelow(today_.root, library)) {
      plan_->manifest.library_folders[fs::path(AddOwnCode(library)).parent_path()];
    } else if (KeepsThirdPartyLibraries(*suite_)) {
      const std::string place = kThirdPartyFolder / library.filename();
      const auto [taken, is_new] = plan_->sources.emplace(place, library);
      if (!is_new && is_linked && RealPath(taken->second) != RealPath(library)) {
        throw Error("{} and {} are both linked, and a snapshot cannot tell them apart; rename one",
                    taken->second.string(), library.string());
      }
      plan_->code.insert(RealPath(library));
      plan_->manifest.installed.emplace(place, library);
    }
  }

  void AddRuntimePath(const fs::path& path, const fs::path& cache) {
    if (!PathExists(path)) {
      throw Error("{}: no such file or folder; build it, or take it out of the RUNTIME_FILES of {}",
                  path.string(), suite_->name);
    }
    if (!to_places_.Move(RealPath(path))) return;
    Add(RealPath(path), /*is_read=*/true);
    if (!fs::is_directory(path)) return;
    for (const fs::path& file : FilesBelow(path, cache))
      Add(RealPath(path / file), /*is_read=*/true);
  }

  // Of a file that is not read, the size is enough.
  void Add(const fs::path& path, bool is_read) {
    const std::optional<fs::path> place = to_places_.Move(path);
    const fs::file_type type = TypeOfEntry(path);
    if (!place || type == fs::file_type::not_found || IsPreloadLibrary(path) ||
        IsInPackagesBelow(today_.root, path))
      return;
    Manifest& manifest = plan_->manifest;
    const FileOrigin origin = files_.OriginOf(path);
    const bool is_file = type == fs::file_type::regular;
    if (is_read && path.native().find("/.git/") != std::string::npos) manifest.needs_commit = true;
    if (origin == FileOrigin::kOutput ||
        (is_file && origin != FileOrigin::kTracked && fs::last_write_time(path) >= use_->start))
      return;
    if (origin == FileOrigin::kInput) {
      if (is_file) AddUntracked(path);
    } else if (type == fs::file_type::symlink) {
      AddLink(path, *place);
    } else if (type == fs::file_type::directory) {
      manifest.entries[*place] = "folder";
      for (const fs::path& child : is_read ? ChildrenOf(path) : std::vector<fs::path>())
        Add(child, /*is_read=*/false);
    } else if (is_file && is_read && (origin != FileOrigin::kTracked || HasRoomForTracked(path))) {
      AddFile(path, *place);
    } else if (is_file) {
      manifest.entries.emplace(*place, fmt::format("placeholder {}", fs::file_size(path)));
    }
  }

  // The commit alone does not give this build.
  void AddUntrackedSources() {
    for (const fs::path& file : files_.UntrackedSources()) AddUntracked(file);
  }

 private:
  void AddFile(const fs::path& file, const std::string& place) {
    if (!plan_->sources.emplace(place, file).second) return;
    Manifest& manifest = plan_->manifest;
    manifest.entries[place] =
        fmt::format("file {}", static_cast<int>(fs::status(file).permissions()));
    manifest.names_folders = manifest.names_folders || NamesFolderOf(today_, file);
  }

  void AddLink(const fs::path& link, const fs::path& place) {
    const fs::path target = fs::read_symlink(link);
    // An absolute one would lead back to the user's folders.
    if (const std::optional<fs::path> own =
            target.is_absolute() ? to_places_.Move(target) : std::nullopt) {
      plan_->manifest.entries[place] = "link-to-place " + own->native();
    } else {
      plan_->manifest.entries[place] = "link " + target.native();
    }
  }

  // It is lent from today's folders, so it must still be what the build or the tests had.
  void AddUntracked(const fs::path& file) {
    Fields& untracked = plan_->manifest.untracked;
    if (untracked.size() < kMostUntrackedFiles && fs::last_write_time(file) < use_->start)
      untracked[to_places_.Move(file).value()] = HashOfInput(file);
  }

  bool HasRoomForTracked(const fs::path& file) {
    tracked_bytes_ += fs::file_size(file);
    const bool has_room =
        ++tracked_files_ <= kMostTrackedFiles && tracked_bytes_ <= kMostTrackedBytes;
    plan_->manifest.needs_commit |= !has_room;
    return has_room;
  }

  const Suite* suite_;
  const RecordedUse* use_;
  SnapshotPlan* plan_;
  FileUse no_run_;
  TodaysFiles files_;
  Checkout today_;
  FolderMap to_places_;
  std::uintmax_t tracked_bytes_ = 0;
  int tracked_files_ = 0;
};

// The largest go first, so that as many as possible stay.
void LeaveOutOverLimit(SnapshotPlan& plan, std::uint64_t limit_bytes) {
  std::vector<std::pair<std::uint64_t, std::string>> by_size;
  for (const auto& [place, library] : plan.manifest.installed)
    by_size.emplace_back(fs::file_size(library), place);
  std::sort(by_size.begin(), by_size.end());
  std::uint64_t total = 0;
  for (const auto& [size, place] : by_size) {
    total += size;
    if (total <= limit_bytes) continue;
    plan.notes.push_back(fmt::format(
        "{} ({}) is left out of the snapshot, which holds {} of third-party libraries at most; "
        "the baseline will run with the installed one.",
        plan.sources.extract(place).mapped().string(), FormatBytes(static_cast<double>(size)),
        FormatBytes(static_cast<double>(limit_bytes))));
  }
}

}  // namespace

SnapshotPlan PlanSnapshot(const Project& project, const std::string& commit, const RecordedUse& use,
                          std::uint64_t third_party_limit_bytes) {
  const Suite& suite = project.suite;
  SnapshotPlan plan{.manifest = {.suite = suite.name,
                                 .commit = commit,
                                 .release = ThisRelease(),
                                 .settings = HashOfSettings(suite),
                                 .arguments = HashOfArguments(suite)}};
  Planner planner(project, use, plan);
  // A command's executable only stands for it, and holds its arguments.
  if (!IsCommandLine(suite)) plan.manifest.executable = planner.AddOwnCode(suite.executable);
  if (suite.builds_program) plan.manifest.program = planner.AddOwnCode(suite.arguments.front());
  for (const std::string& library : use.libraries.linked)
    planner.AddLibrary(library, /*is_linked=*/true);
  for (const std::string& library : use.libraries.opened)
    planner.AddLibrary(library, /*is_linked=*/false);
  for (const fs::path& file : use.code) {
    // A child program finds its libraries as the test program does.
    if (MatchesFilter(file.filename().native(), "*.so:*.so.*") && BelongsToProject(file, suite))
      planner.AddLibrary(file, /*is_linked=*/false);
    plan.code.insert(file);
  }
  for (const fs::path& path : use.read) planner.Add(path, /*is_read=*/true);
  for (const fs::path& path : suite.runtime_files)
    planner.AddRuntimePath(path, RealPath(project.settings.cache));
  for (const fs::path& path : use.examined) planner.Add(path, /*is_read=*/false);
  planner.AddUntrackedSources();
  LeaveOutOverLimit(plan, third_party_limit_bytes);
  return plan;
}

}  // namespace peakgate
