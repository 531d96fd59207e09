#include "sides/tree/todays_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "sides/changes/changed_files.h"
#include "sides/tree/old_program.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

// Paths sort by their parts, so what lies below one follows it.
bool HasAtOrBelow(const std::set<fs::path>& paths, const fs::path& folder) {
  const auto first = paths.lower_bound(folder);
  return first != paths.end() && IsAtOrBelow(*first, folder);
}

std::vector<fs::path> ListFiles(const fs::path& root, std::vector<std::string> options) {
  options.insert(options.begin(), {"ls-files", "-z"});
  std::vector<fs::path> files;
  for (const std::string& name : Split(GitOutput(GitCommand(root, options)), '\0')) {
    files.push_back(root / name);
  }
  return files;
}

// From Ninja's log, or from the lists by which CMake's makefiles clean up.
std::set<fs::path> OutputsOfBuild(const Suite& suite, const Checkout& today) {
  const fs::path build = RealPath(suite.build_dir);
  std::set<fs::path> outputs = {RealPath(suite.executable)};
  for (const fs::path& library : suite.libraries) outputs.insert(RealPath(library));
  for (const fs::path& file : StagedFiles(today)) outputs.insert(file);
  const FolderMap to_real({.project = suite.source_dir, .build = suite.build_dir},
                          {.project = RealPath(suite.source_dir), .build = build});
  const auto add = [&](const fs::path& spelt) {
    const fs::path path = PlainPath(spelt);
    outputs.insert(to_real.Move(path).value_or(path));
  };
  const auto lines_of = [](const fs::path& file) {
    return Split(TryReadFile(file).value_or(""), '\n');
  };
  for (const std::string& line : lines_of(build / ".ninja_log")) {
    const std::vector<std::string> columns = Split(line, '\t');
    if (columns.size() == 5) add(suite.build_dir / columns[3]);
  }
  for (const fs::path target : lines_of(build / "CMakeFiles/TargetDirectories.txt")) {
    for (const std::string& line : lines_of(target / "cmake_clean.cmake")) {
      if (line.starts_with("  \"")) add(target / "../.." / line.substr(3, line.size() - 4));
    }
  }
  return outputs;
}

bool IsInBuildFolder(const fs::path& root, const fs::path& path) {
  for (fs::path folder = path; folder != root && IsAtOrBelow(folder, root);
       folder = folder.parent_path()) {
    if (PathExists(folder / "CMakeCache.txt") && !PathExists(folder / "CMakeLists.txt"))
      return true;
  }
  return false;
}

}  // namespace

TodaysFiles::TodaysFiles(const Project& project, const FileUse& run)
    : project_(&project), run_(&run), today_(CheckoutOf(project.suite, project.repository.get())) {
  today_.project = RealPath(today_.project);
  today_.build = RealPath(today_.build);
}

FileOrigin TodaysFiles::OriginOf(const fs::path& path) const {
  for (const fs::path& own : {today_.build / "peakgate", RealPath(project_->settings.cache)}) {
    if (IsAtOrBelow(path, own) && !IsAtOrBelow(today_.root, own)) return FileOrigin::kOutput;
  }
  if (MatchesFilter(path.native(), "*/.git:*/.git/*:*.peakgate") ||
      path == RealPath(project_->settings.baselines)) {
    return FileOrigin::kOutput;
  }
  if (IsInPackagesBelow(today_.root, path)) return FileOrigin::kInput;
  if (!built_) {
    built_ = Remember(*project_, "built files", [&] {
      return std::make_shared<const std::set<fs::path>>(
          OutputsOfBuild(project_->suite, CheckoutOf(project_->suite, project_->repository.get())));
    });
  }
  if (HasAtOrBelow(Tracked(), path)) return FileOrigin::kTracked;
  if (HasAtOrBelow(*built_, path)) return FileOrigin::kBuilt;
  if (run_->updated.contains(path)) return FileOrigin::kUpdated;
  if (run_->IsOutput(path) || path.filename() == "__pycache__") return FileOrigin::kOutput;
  const bool is_in_build =
      IsAtOrBelow(path, today_.build) && !IsAtOrBelow(today_.project, today_.build);
  return is_in_build || IsInBuildFolder(today_.root, path) || ElfFile::TryOpen(path)
             ? FileOrigin::kDoubtful
             : FileOrigin::kInput;
}

bool TodaysFiles::IsNewerThanBuildFolder(const fs::path& path) const {
  struct statx build {};
  if (::statx(AT_FDCWD, (today_.build / "CMakeFiles").c_str(), 0, STATX_BTIME, &build) != 0 ||
      (build.stx_mask & STATX_BTIME) == 0)
    return true;
  const auto is_newer = [&](const fs::path& file) {
    struct stat status {};
    return ::lstat(file.c_str(), &status) == 0 && status.st_ctim.tv_sec >= build.stx_btime.tv_sec;
  };
  constexpr int kMostEntries = 10000;
  int count = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator it(path, error), end;
       !error && it != end && ++count < kMostEntries; it.increment(error)) {
    if (is_newer(it->path())) return true;
  }
  return is_newer(path);
}

bool TodaysFiles::IsUncommittedWork(const fs::path& path) const {
  if (TypeOfEntry(path) != fs::file_type::regular || IsInPackagesBelow(today_.root, path) ||
      !Listed({"--others", "--exclude-standard"})->contains(path)) {
    return false;
  }
  if (IsScript(path)) return true;
  const std::vector<fs::path> siblings = ChildrenOf(path.parent_path());
  return path.parent_path() != today_.project &&
         std::any_of(siblings.begin(), siblings.end(), [&](const fs::path& sibling) {
           return sibling.extension() == path.extension() &&
                  OriginOf(sibling) == FileOrigin::kTracked;
         });
}

std::vector<fs::path> TodaysFiles::ChangedSince(const std::string& commit) const {
  std::vector<fs::path> files;
  if (const auto changed = FilesChangedSince(*project_, commit)) {
    for (const std::string& name : changed->names()) files.push_back(today_.root / name);
  }
  return files;
}

fs::path TodaysFiles::NameAt(const std::string& commit, const fs::path& path) const {
  const auto changed = FilesChangedSince(*project_, commit);
  return changed ? today_.root / changed->NameBefore(path.lexically_relative(today_.root)) : path;
}

const std::set<fs::path>& TodaysFiles::Tracked() const {
  if (!tracked_) tracked_ = Listed({"--recurse-submodules"});
  return *tracked_;
}

TodaysFiles::PathSet TodaysFiles::Listed(const std::vector<std::string>& options) const {
  return Remember(*project_, "ls-files " + Join(options, " "), [&] {
    const std::vector<fs::path> files = project_->repository && HasGitProgram()
                                            ? ListFiles(today_.root, options)
                                            : std::vector<fs::path>();
    return std::make_shared<const std::set<fs::path>>(files.begin(), files.end());
  });
}

bool TodaysFiles::HoldsOutput(const fs::path& folder) const {
  return HasAtOrBelow(run_->written, folder) || HasAtOrBelow(run_->updated, folder);
}

std::vector<fs::path> TodaysFiles::UntrackedSources() const {
  if (!project_->repository || !HasGitProgram()) return {};
  std::vector<std::string> options = {"--others", "--"};
  for (const std::string& ending :
       Split("h hh hpp hxx inc inl ipp def c cc cpp cxx cu cuh hip s S f f90 cmake mk", ' ')) {
    options.push_back("*." + ending);
  }
  std::vector<fs::path> files = ListFiles(today_.root, options);
  std::erase_if(files, [&](const fs::path& file) {
    return OriginOf(file) != FileOrigin::kInput || IsInPackagesBelow(today_.root, file) ||
           file.native().find("/CMakeFiles/") != std::string::npos;
  });
  return files;
}

}  // namespace peakgate
