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

struct TracedStack {
  std::vector<Frame> frames;  // the innermost first
  bool asleep = false;        // blocked in the kernel
  double share = 0;           // of the wall time
  bool all_spin = false;      // at that moment, no thread worked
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
