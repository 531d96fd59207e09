#include "sides/rebuild/staged_install.h"

#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// CMake does not note it, so it is what stands before one of the installed files' names.
fs::path PrefixOf(const std::vector<fs::path>& staged, const std::vector<fs::path>& names) {
  for (const fs::path& name : names) {
    for (const fs::path& file : staged) {
      if (file.native().ends_with("/" + name.native()))
        return file.native().substr(0, file.native().size() - name.native().size() - 1);
    }
  }
  return {};
}

}  // namespace

void StageInstall(const Checkout& today, const Checkout& old, Command install, BuildSteps& steps) {
  const std::vector<fs::path> staged = StagedFiles(today);
  if (staged.empty()) return;
  // DESTDIR also catches what has a full path as its destination.
  const TemporaryFolder scratch(old.base, "install-");
  install.variables["DESTDIR"] = scratch.path();
  install.arguments.insert(install.arguments.end(), {"--prefix", "/prefix"});
  steps.Run(install);
  const fs::path installed = scratch.path() / "prefix";
  if (!PathExists(installed)) return;
  const std::optional<fs::path> prefix =
      FolderMap(WithoutBase(today), old).Move(PrefixOf(staged, FilesBelow(installed)));
  if (!prefix || !IsInside(*prefix, old.base)) return;
  fs::create_directories(*prefix);
  fs::copy(installed, *prefix,
           fs::copy_options::recursive | fs::copy_options::copy_symlinks |
               fs::copy_options::skip_existing);
}

}  // namespace peakgate
