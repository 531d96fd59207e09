#include "subjects/copied_side.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"

namespace peakgate {
namespace {

void ReplaceProgram(const fs::path& program, const fs::path& copy, Command& command) {
  for (std::string& word : command.arguments) {
    if (RealPath(command.directory / word) != program) continue;
    word = copy;
    return;
  }
  throw Error("{} is started by another program", program.filename().string());
}

}  // namespace

Side WithCopies(Side side, const std::map<fs::path, fs::path>& copies,
                const std::vector<fs::path>& libraries) {
  side.runs_copies = true;
  std::string& variable = side.command.variables["LD_LIBRARY_PATH"];
  std::vector<std::string> search = Split(variable, ':');
  for (const auto& [original, copy] : copies) {
    bool is_library = false;
    for (const fs::path& library : libraries) {
      if (RealPath(library) != RealPath(original)) continue;
      is_library = true;
      std::error_code exists;
      fs::create_symlink(copy.filename(), copy.parent_path() / library.filename(), exists);
      search.insert(search.begin(), copy.parent_path());
    }
    if (!is_library) ReplaceProgram(RealPath(original), copy, side.command);
  }
  // A copy no longer finds them through $ORIGIN.
  for (const fs::path& library : libraries) {
    const std::string folder = library.parent_path();
    if (library.is_absolute() && !IsHostLibrary(library) &&
        !MatchesFilter(folder, "/lib*:/usr/lib*") &&
        std::find(search.begin(), search.end(), folder) == search.end())
      search.push_back(folder);
  }
  variable = Join(search, ":");
  return side;
}

}  // namespace peakgate
