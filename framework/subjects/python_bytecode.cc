#include "subjects/python_bytecode.h"

#include "core/system/paths.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

fs::path TodaysBytecode(const Suite& today) {
  return today.build_dir / "peakgate" / kBytecodeFolder;
}

void DropDoubtfulIn(const fs::path& compiled, const fs::path& sources) {
  if (IsPackageEnvironment(sources)) return;
  for (const fs::path& file : ChildrenOf(compiled)) {
    const std::string name = file.filename();
    if (file.extension() != ".pyc") {
      DropDoubtfulIn(file, sources / name);
      continue;
    }
    std::error_code gone;
    const fs::path source = sources / (name.substr(0, name.find('.')) + ".py");
    if (fs::last_write_time(source, gone) >
        fs::last_write_time(file, gone) - std::chrono::seconds(1))
      fs::remove(file, gone);
  }
}

}  // namespace

fs::path KeepBytecodeApart(const Suite& today, const Side& side, Command& command) {
  fs::path folder = side.old_program == nullptr ? TodaysBytecode(today)
                                                : side.old_program->entry / kBytecodeFolder;
  // A copy of the tree has another place each time, and takes its modules with it when it goes.
  if (!side.copy_folder.empty()) folder = side.copy_folder / kBytecodeFolder;
  command.variables["PYTHONPYCACHEPREFIX"] = folder;
  command.variables.erase("PYTHONDONTWRITEBYTECODE");
  return folder;
}

void DropDoubtfulBytecode(const Suite& today) {
  for (const fs::path& sources : std::set{today.source_dir, RealPath(today.source_dir)})
    DropDoubtfulIn(TodaysBytecode(today) / sources.relative_path(), sources);
}

}  // namespace peakgate
