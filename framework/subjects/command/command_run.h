#pragma once

#include <functional>
#include <optional>
#include <string>
#include "core/system/process.h"

namespace peakgate {

// One run of a command. The totals are of all its processes that were waited for.
struct CommandRun {
  Seconds wall{};
  Seconds cpu{};
  Seconds waiting{};  // of its first thread, for a CPU
  double blocks = 0;  // times that a thread did
  double page_faults = 0;
  double peak_bytes = 0;  // of the largest process; zero where this process's own memory hides it
  std::string output;     // its errors, and its standard output if that was kept
  bool was_outlived = false;  // by a process that it started, whose time `wall` holds
  std::string left_running;   // the name of such a process that did not end
};

struct RunningCommand {
  pid_t root = 0;
  std::function<std::string()> output;  // so far
};
using Watcher = std::function<void(const RunningCommand&)>;

struct RunRequest {
  std::string side;  // for a fault's text
  Seconds patience{};
  bool keeps_output = false;
  bool awaits_survivors = true;
  bool on_terminal = false;  // so that it prints each line at once
  std::optional<int> cpu;    // the only one that it may use
  Watcher watch;             // if set, it is called again and again while the command runs
};

// Throws WorkerFault when the command does not start, fails, hangs or prints without end.
CommandRun RunCommand(const Command& command, const RunRequest& request);

}  // namespace peakgate
