#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace peakgate {

struct Frame {
  std::size_t file = 0;       // in Trace::files
  std::uint64_t address = 0;  // as in that file; for a caller, inside its call instruction
};

struct PythonFrame {
  std::string file;      // absolute, or as "<frozen os>"
  std::string function;  // "Model.forward"; before Python 3.11, "forward"
  int line = 0;
};

struct TracedStack {
  std::vector<Frame> frames;  // the innermost first
  bool asleep = false;        // blocked in the kernel
  double share = 0;           // of the wall time
  bool all_spin = false;      // at that moment, no thread worked

  // Where a process was sampled from outside. A library's own thread has the main thread's.
  std::vector<PythonFrame> python;  // the innermost first
  std::size_t interpreter = 0;      // in Trace::files; 0 for none
};

// Where a workload's wall time goes. Threads that work side by side share each moment.
struct Trace {
  std::vector<std::string> files;  // the program first; an empty path is for code in no file
  std::vector<TracedStack> stacks;
  int samples = 0;      // independent samples, which set the error of a share
  double seconds = 0;   // the mean of a call
  int threads = 0;      // that run, or wait for a CPU, at the same time
  double spinning = 0;  // the share of their time in which they only wait for each other

  // Of a call, where the process has traced itself.
  double page_faults = 0;
  double system_seconds = 0;            // coarse: the kernel samples it
  std::optional<double> branch_misses;  // where the CPU's counters can be read
};

std::string EncodeTrace(const Trace& trace);
// Throws BasicError for a text that is no trace.
Trace DecodeTrace(const std::string& text);

}  // namespace peakgate
