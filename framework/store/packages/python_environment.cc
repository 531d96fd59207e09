#include "store/packages/python_environment.h"

#include <algorithm>

#include "base/strings.h"
#include "base/variables.h"
#include "core/system/paths.h"
#include "store/records/environment.h"

namespace peakgate {

std::string ValueInVenvFile(const fs::path& venv, std::string_view key) {
  for (const std::string_view line : Split(TryReadFile(venv / "pyvenv.cfg").value_or(""), '\n')) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && Trim(line.substr(0, equals)) == key)
      return std::string(Trim(line.substr(equals + 1)));
  }
  return "";
}

fs::path EnvironmentOfProgram(const fs::path& program) {
  // A virtual environment's Python is a link that leads out of it.
  for (const fs::path& bin : {RealPath(program.parent_path()), RealPath(program).parent_path()}) {
    if (IsPackageEnvironment(bin.parent_path())) return bin.parent_path();
  }
  return {};
}

bool IsPythonProgram(const fs::path& program) {
  return MatchesFilter(program.filename().native(), "python:python3:python3.*");
}

std::vector<fs::path> SiteFoldersOf(const fs::path& python) {
  const fs::path base = RealPath(python).parent_path().parent_path();
  const fs::path environment = EnvironmentOfProgram(python);
  std::vector<fs::path> prefixes;
  if (!environment.empty() && PathExists(environment / "pyvenv.cfg")) prefixes = {environment};
  if (prefixes.empty() || ValueInVenvFile(environment, "include-system-site-packages") == "true")
    prefixes.insert(prefixes.end(),
                    {GetVariable("HOME").value_or("/") + "/.local", base / "local", base});
  // A Python that was copied into its environment has no version in its name.
  const std::string name = RealPath(python).filename();
  const std::string pattern =
      name.starts_with("python3.") ? name + ":" + name + "t:python3" : "python3*";
  std::vector<fs::path> folders;
  for (const fs::path& prefix : prefixes) {
    for (const char* lib : {"lib", "lib64"}) {
      for (const fs::path& version : ChildrenOf(prefix / lib)) {
        if (!MatchesFilter(version.filename().native(), pattern)) continue;
        for (const char* site : {"site-packages", "dist-packages"}) {
          const fs::path folder = RealPath(version / site);
          if (PathExists(folder) && std::ranges::count(folders, folder) == 0)
            folders.push_back(folder);
        }
      }
    }
  }
  return folders;
}

}  // namespace peakgate
