// Two command lines.

#include <fmt/format.h>
#include "commands/commands.h"
#include "commands/compare/compare.h"
#include "commands/compare/live_sides.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "runner/results/conclusion.h"
#include "subjects/command/command_subject.h"
#include "subjects/kind.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Whether it is only a program and its arguments.
bool NeedsNoShell(const std::string& line) try {
  const std::vector<std::string> words = Split(line, ' ');
  for (const std::string& word : words) {
    if (ShellQuote(word) != word) return false;
  }
  return words.front().find('=') == std::string::npos && fs::is_regular_file(FindProgram({words}));
} catch (const Error&) {
  return false;
}

// In the form of a command suite's. A shell's start would be much of a short command's time.
Command CommandOf(const std::string& line, bool through_shell) {
  Command command{through_shell ? std::vector<std::string>{"/bin/sh", "-c", line}
                                : Split(line, ' ')};
  command.arguments.insert(command.arguments.begin(), "");
  return command;
}

}  // namespace

int CompareCommands(const CompareOptions& options) {
  if (Trim(options.old_path).empty() || Trim(options.new_path).empty())
    throw Error("--shell: a command is empty");
  Assertion assertion = AssertionWithoutProject({.kind = kCommandKind.name,
                                                 .start = Suite::Start::kCommandLine,
                                                 .only_test = "command",
                                                 .rate = options.rate},
                                                "The new command", options);
  const bool through_shell = !NeedsNoShell(options.old_path) || !NeedsNoShell(options.new_path);
  CommandSubject subject(assertion.project, CommandOf(options.new_path, through_shell));
  assertion.subject = &subject;
  const std::optional<FileLock> lock = LockMachine();
  Explanation explanation;
  try {
    CompareLiveSides(assertion, {"old", CommandOf(options.old_path, through_shell)}, "the old one",
                     explanation);
  } catch (const WorkerFault& fault) {
    fmt::print("fail: The {} command {}.\n{}{}", fault.side(), fault.clause(), fault.output(),
               fault.output().empty() ? "" : "\n");
    return kExitFailure;
  }
  const Result result = Conclude(assertion, explanation);
  fmt::print("{}: {}\n", NameOf(result.verdict), MessageOf(result));
  return ExitStatusOf({result});
}

}  // namespace peakgate
