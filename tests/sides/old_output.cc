#include "old_output.h"

#include <sys/wait.h>
#include <unistd.h>

#include <exception>
#include <fstream>
#include <iterator>

#include "core/system/error.h"
#include "core/system/text.h"
#include "support/scratch_repository.h"

namespace peakgate {

std::string OutputOf(const Command& command) {
  const Captured run = RunCaptured(command);
  if (!run.status.ok()) {
    throw Error("{} {}: {}{}", Join(command.arguments, " "), Describe(run.status), run.output,
                run.errors);
  }
  return std::string(Trim(run.output));
}

std::string OldOutput(const OldProgram& program, const Suite& today, Libraries libraries,
                      const std::vector<fs::path>& todays_libraries) {
  const Command start{{today.executable}, today.build_dir, CleanVariables()};
  return OutputOf(CommandFor(program, today, start, libraries, todays_libraries));
}

void DamageFile(const fs::path& file) {
  std::string content = ReadFile(file);
  char& middle = content[content.size() / 2];
  middle = static_cast<char>(~middle);
  fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
  std::ofstream(file, std::ios::binary) << content;
}

std::size_t CountChildren(const fs::path& folder) {
  std::error_code missing;
  return static_cast<std::size_t>(
      std::distance(fs::directory_iterator(folder, missing), fs::directory_iterator()));
}

pid_t StartForked(const std::function<void()>& function) {
  const pid_t pid = ::fork();
  if (pid < 0) throw Error("cannot fork");
  if (pid > 0) return pid;
  try {
    function();
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
}

int WaitForForked(pid_t pid) {
  int status = 0;
  ::waitpid(pid, &status, 0);
  return status;
}

}  // namespace peakgate
