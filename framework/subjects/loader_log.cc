#include "subjects/loader_log.h"

#include <fmt/format.h>
#include <set>
#include "base/strings.h"

namespace peakgate {

LoaderLog::LoaderLog(Variables& variables) {
  variables["LD_DEBUG"] = "files";
  variables["LD_DEBUG_OUTPUT"] = folder_.path() / "log";
}

LoadedLibraries LoaderLog::Read(std::optional<pid_t> process) const {
  constexpr std::string_view kInit = "calling init: ";
  RequireRoomIn(folder_.path());
  LoadedLibraries libraries;
  std::set<fs::path> seen;
  for (const fs::path& log : std::set<fs::path>(fs::directory_iterator(folder_.path()), {})) {
    if (process && log.extension() != fmt::format(".{}", *process)) continue;
    bool started = false;
    for (const std::string& line : Split(TryReadFile(log).value_or(""), '\n')) {
      started |= line.find("initialize program: ") != std::string::npos;
      // The loader is the first to start, also when the process goes on as another program.
      started &= !MatchesPattern(line, "*calling init: */ld-*");
      const std::size_t at = line.find(kInit);
      if (at == std::string::npos) continue;
      fs::path file = line.substr(at + kInit.size());
      // A run path leaves dots, which may follow a link.
      if (file != file.lexically_normal())
        file = fs::weakly_canonical(file.parent_path()) / file.filename();
      if (!file.has_parent_path() || !seen.insert(file).second) continue;
      (started ? libraries.opened : libraries.linked).push_back(fs::absolute(file));
    }
  }
  return libraries;
}

}  // namespace peakgate
