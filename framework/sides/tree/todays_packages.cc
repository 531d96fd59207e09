#include "sides/tree/todays_packages.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/tree/all_old.h"
#include "store/packages/installed.h"

namespace peakgate {

std::set<fs::path> EnvironmentsThatDiffer(const fs::path& root, const FileUse& old_run,
                                          const FileUse& today) {
  std::set<fs::path> environments;
  for (const fs::path& file : today.read) {
    if (!environments.empty() && IsAtOrBelow(file, *environments.rbegin())) continue;
    if (fs::path folder = EnvironmentAround(file, root); !folder.empty())
      environments.insert(std::move(folder));
  }
  if (environments.empty()) return {};
  const auto before = VersionsOf(OnlyUsed(PackagesAround(old_run.Inputs())));
  for (const auto& [name, version] : VersionsOf(OnlyUsed(PackagesAround(today.Inputs())))) {
    if (before.contains(name) && before.at(name) != version) return environments;
  }
  return {};
}

TodaysPackages::TodaysPackages(const OldProgram& program, const std::set<fs::path>& environments) {
  for (const fs::path& environment : environments) {
    const fs::path place = Rebase(environment, program.today.root, program.tree.root).value();
    if (!HasEntry(place) || !IsInside(place.parent_path(), program.tree.base)) continue;
    const fs::path aside = program.entry / fmt::format("aside-{}", moved_.size());
    RemoveFolder(aside);
    fs::rename(place, aside);
    moved_.emplace_back(place, aside);
    fs::create_directory_symlink(environment, place);
  }
}

// After a crash, the tree is made anew.
TodaysPackages::~TodaysPackages() {
  for (const auto& [place, aside] : moved_) {
    std::error_code ignored;
    fs::remove(place, ignored);
    fs::rename(aside, place, ignored);
  }
}

void PreferOwnSources(const OldProgram& program, const TodaysFiles& files, const FileUse& today,
                      Variables& variables) {
  const fs::path& root = files.checkout().root;
  std::string links;
  for (const fs::path& file : today.read) {
    if (MatchesFilter(file.native(), "*packages/*.pth:*packages/__editable__*.py"))
      links += TryReadFile(file).value_or("") + "\n";
  }
  if (links.find(root.native()) == std::string::npos) return;
  std::set<fs::path> folders;
  for (const fs::path& file : today.read) {
    if (file.extension() != ".py" || !files.Tracked().contains(file)) continue;
    const fs::path top = PackageRootOf(file);
    const fs::path package = top / *file.lexically_relative(top).begin();
    // The folder has a line of its own, or a finder names the package.
    if (links.find(top.native() + "\n") != std::string::npos ||
        links.find((package.parent_path() / package.stem()).native() + "'") != std::string::npos)
      folders.insert(Rebase(top, root, program.tree.root).value_or(top));
  }
  for (const fs::path& folder : folders) {
    std::string& path = variables["PYTHONPATH"];
    path += (path.empty() ? "" : ":") + folder.native();
  }
}

}  // namespace peakgate
