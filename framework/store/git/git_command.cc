#include "store/git/git_command.h"

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {

Command GitCommand(const fs::path& folder, const std::vector<std::string>& arguments) {
  Command command{.arguments = {"git"}, .directory = folder};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  for (const char* name : {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG",
                           "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE",
                           "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
                           "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_WORK_TREE"}) {
    command.variables.erase(name);
  }
  command.variables["GIT_NO_REPLACE_OBJECTS"] = "1";  // libgit2 knows none
  command.variables["GIT_OPTIONAL_LOCKS"] = "0";      // or `status` would write the index
  command.variables["GIT_TERMINAL_PROMPT"] = "0";     // a partial clone may fetch
  command.variables["LC_ALL"] = "C";
  return command;
}

std::string GitOutput(const Command& command) {
  Captured run = RunCaptured(command);
  if (!run.status.ok()) {
    throw Error("{}: `{}` {}: {}", command.directory.string(), Join(command.arguments, " "),
                Describe(run.status), Trim(run.errors));
  }
  return std::move(run.output);
}

std::string GitLine(const Command& command) {
  std::string line = GitOutput(command);
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

bool HasGitProgram() try { return !FindProgram({{"git"}}).empty(); } catch (const Error&) {
  return false;
}

}  // namespace peakgate
