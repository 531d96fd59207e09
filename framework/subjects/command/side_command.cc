#include "subjects/command/side_command.h"

#include <fstream>

#include "base/strings.h"
#include "core/system/error.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

// A bare name is sought in PATH, and then in the working folder.
fs::path ProgramOf(const Command& command) {
  const fs::path word = command.arguments.front();
  fs::path beside =
      PlainPath((command.directory.empty() ? fs::current_path() : command.directory) / word);
  if (word.has_parent_path()) return beside;
  try {
    return FindProgram(command);
  } catch (const Error&) {
    return PathExists(beside) ? beside : word;
  }
}

// What follows "#!": an interpreter, and at most one argument. Empty for a file that is no script.
std::vector<std::string> InterpreterOf(const fs::path& file) {
  constexpr std::size_t kMostBytes = 256;  // that the kernel reads
  std::string start(kMostBytes, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (!start.starts_with("#!")) return {};
  const std::string line(Trim(start.substr(2, start.find_first_of(std::string("\n\0", 2)) - 2)));
  const std::size_t gap = line.find_first_of(" \t");
  if (gap == std::string::npos) return {line};
  return {line.substr(0, gap), std::string(Trim(line.substr(gap)))};
}

}  // namespace

Command CommandToStart(const Suite& suite, Command command) {
  if (!IsCommandLine(suite)) return command;
  command.arguments.erase(command.arguments.begin());
  command.arguments.front() = ProgramOf(command);
  // So a script need not be marked as executable.
  const std::vector<std::string> interpreter = InterpreterOf(command.arguments.front());
  command.arguments.insert(command.arguments.begin(), interpreter.begin(), interpreter.end());
  return command;
}

}  // namespace peakgate
