#include "sides/tree/control_tree.h"

#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {

ControlTree::ControlTree(const OldProgram& program, const FileUse& run)
    : program_(&program), folder_(program.today.build / "peakgate", "control-") {
  const fs::path& base = program.tree.base;
  std::set<fs::path> paths = run.Inputs();
  paths.insert(run.examined.begin(), run.examined.end());
  paths.insert(program.suite.executable);
  for (const fs::path& path : run.Inputs()) {
    if (!IsAtOrBelow(path, base) || TypeOfEntry(path) != fs::file_type::directory) continue;
    for (const fs::path& child : ChildrenOf(path)) paths.insert(child);
  }
  for (const fs::path& path : run.written)
    paths.insert(run.IsOutput(path.parent_path()) ? base : path.parent_path());
  for (const fs::path& path : paths) {
    if (!IsAtOrBelow(path, base)) continue;
    const fs::path copy = *Rebase(path, base, folder_.path());
    if (!IsInside(copy.parent_path(), folder_.path())) continue;
    const fs::file_type type = TypeOfEntry(path);
    // It may have gigabytes. What lies below it then leads out of the folder.
    if (const fs::path packages = EnvironmentAround(path, base); !packages.empty()) {
      const fs::path link = *Rebase(packages, base, folder_.path());
      fs::create_directories(link.parent_path());
      if (!HasEntry(link)) fs::create_symlink(packages, link);
      continue;
    }
    fs::create_directories(type == fs::file_type::directory ? copy : copy.parent_path());
    if (type == fs::file_type::symlink) fs::copy_symlink(path, copy);
    if (type != fs::file_type::regular) continue;
    // Of a file that is only listed, the name is enough.
    const bool is_used =
        run.read.contains(path) || run.programs.contains(path) || path == program.suite.executable;
    if (is_used) {
      fs::copy_file(path, copy);
    } else {
      fs::create_symlink(path, copy);
    }
  }
}

Command ControlTree::Move(Command command) const {
  const auto moved = [&](const std::string& text) {
    return ReplaceAll(text, program_->tree.base.native(), folder_.path().native());
  };
  for (std::string& word : command.arguments) word = moved(word);
  for (auto& [name, value] : command.variables) value = moved(value);
  command.directory = moved(command.directory);
  if (IsAtOrBelow(command.directory, folder_.path())) fs::create_directories(command.directory);
  return command;
}

}  // namespace peakgate
