#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/variables.h"
#include "core/system/descendants.h"
#include "core/system/files.h"

namespace peakgate {

// What a child does last before its program starts.
class BeforeExec {
 public:
  virtual ~BeforeExec() = default;
  // Runs on the parent's memory, so it makes system calls and nothing else. False, with errno set,
  // keeps the program from starting.
  virtual bool Run() const = 0;
};

// Never goes through a shell.
struct Command {
  std::vector<std::string> arguments;  // the first is the program; a bare name is sought in PATH
  fs::path directory;                  // empty: this process's
  Variables variables = CurrentVariables();
  const BeforeExec* before_exec = nullptr;
};

// The file that the command would start. Throws Error for a bare name that is not in its PATH.
std::string FindProgram(const Command& command);

struct ExitStatus {
  int code = 0;
  int signal = 0;

  bool ok() const { return code == 0 && signal == 0; }
};

// "exited with status 3", "was killed by signal 11 (Segmentation fault)"
std::string Describe(const ExitStatus& status);

struct PipeEnds {
  Descriptor reader;
  Descriptor writer;
};

// Throws Error.
PipeEnds MakePipe();

// Descriptors for a child; -1 leaves it this process's own.
struct ChildOptions {
  int input = -1;
  int output = -1;
  int errors = -1;
  int inherited = -1;                  // stays open in the child under the same number
  bool own_group = false;              // its children then get its signals too
  bool ends_descendants = own_group;   // all that it has started ends with it
  const Descendants* joins = nullptr;  // or else with these
};

// Of a process and of the descendants that it waited for.
struct ProcessTotals {
  Seconds cpu{};
  double waits = 0;  // times that a thread blocked
  double page_faults = 0;
  double peak_bytes = 0;  // of the largest
};

// Owns a child process, which dies with this object or with the thread that started it.
class Child {
 public:
  // Throws Error when the program cannot be started.
  explicit Child(const Command& command, const ChildOptions& options = {});
  // An orphan that leads a group of its own, and has passed to this process; see AdoptOrphans.
  explicit Child(pid_t orphan);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  ExitStatus Wait();
  bool HasExited() const;
  // Leaves it for Wait to reap.
  void AwaitExit() const;
  // The same, and tells what it used.
  ProcessTotals AwaitTotals() const;
  // Whether it exits within that time.
  bool AwaitExit(Seconds patience) const;
  void Signal(int signal) const;
  // Returns once every thread of the child is stopped, or the child is dead.
  void Stop() const;
  void Resume() const;

 private:
  pid_t pid_ = -1;
  bool own_group_ = false;
  std::optional<ExitStatus> status_;
  std::optional<Descendants> descendants_;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
};

Captured RunCaptured(const Command& command, std::string_view input = {});
// For a user's program, which may hang or print without end. Throws Error, which says so after the
// `name`, when it has not ended within `patience` or has printed more than a text file may hold.
Captured RunCapturedWithin(const Command& command, Seconds patience, const std::string& name);

// Hands over each line of output and errors as it comes.
ExitStatus RunStreaming(const Command& command,
                        const std::function<void(std::string_view)>& on_line);

// Makes this process the parent of those of its descendants that lose theirs.
void AdoptOrphans();

// Gives this process those variables and that working folder, unless the folder is gone.
void SetSurroundings(const Variables& variables, const fs::path& directory);

// Puts back the variables and the working folder.
class SurroundingsKeeper {
 public:
  SurroundingsKeeper() = default;
  SurroundingsKeeper(const SurroundingsKeeper&) = delete;
  SurroundingsKeeper& operator=(const SurroundingsKeeper&) = delete;
  ~SurroundingsKeeper() { SetSurroundings(variables_, directory_); }

 private:
  Variables variables_ = CurrentVariables();
  fs::path directory_ = WorkingDirectory();
};

// This process's own program.
fs::path ThisExecutable();

}  // namespace peakgate
