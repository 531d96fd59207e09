#include "client/tool_start.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include "base/affinity.h"
#include "base/strings.h"
#include "client/test_state.h"
#include "protocol/channel.h"

// Where the tool was when the program was built. The build writes its definition.
extern "C" const char peakgate_tool_path[];  // NOLINT(readability-identifier-naming)

namespace peakgate {
namespace {

bool IsProgramFile(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

std::string FindTool() {
  if (const auto own = GetVariable(kOwnToolVariable)) return *own;
  if (const auto chosen = GetVariable("PEAKGATE_TOOL")) {
    if (IsProgramFile(*chosen)) return *chosen;
    throw BasicError(
        Printf("PEAKGATE_TOOL names %s, which is not an executable; set it to the path of the "
               "peakgate tool, or unset it",
               Printable(*chosen).c_str()));
  }
  if (IsProgramFile(peakgate_tool_path)) return peakgate_tool_path;
  for (const std::string& folder : Split(GetVariable("PATH").value_or(""), ':')) {
    if (folder[0] == '/' && IsProgramFile(folder + "/peakgate")) return folder + "/peakgate";
  }
  throw BasicError(
      Printf("cannot find the peakgate tool: it is not at %s, where this program was "
             "built to look, nor in PATH. Build or install it, or set PEAKGATE_TOOL "
             "to its path.",
             peakgate_tool_path));
}

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// Returns an errno value, or 0. The socket becomes the child's standard input.
int SpawnWithSocket(std::vector<std::string> arguments, int socket, pid_t& child) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : ThisTestProcess().start_variables) {
    // An allocator or a sanitizer that is preloaded here is meant for the code under test.
    if (name != "LD_PRELOAD") variables.emplace_back(name).append("=").append(value);
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  const ScopedAffinity every_cpu(ProcessAffinity());
  const int error = ::posix_spawn(&child, arguments[0].c_str(), &actions, nullptr,
                                  PointersTo(arguments).data(), PointersTo(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Descriptor StartTool() {
  if (Descriptor launcher = TakeLaunchersSocket()) return launcher;
  const std::string tool = FindTool();
  auto [ours, theirs] = MakeSocketPair();
  pid_t child = 0;
  const int error =
      SpawnWithSocket({tool, "serve", Printf("--protocol=%d", kProtocol)}, theirs.get(), child);
  if (error != 0) {
    throw BasicError(
        Printf("cannot run the peakgate tool %s: %s", tool.c_str(), std::strerror(error)));
  }
  // It leaves a child of its own to do the work.
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (status != 0) {
    throw BasicError(
        Printf("the peakgate tool %s cannot work with this test program; see its error output, and "
               "use the tool of the release that the program was built with",
               tool.c_str()));
  }
  return std::move(ours);
}

}  // namespace peakgate
