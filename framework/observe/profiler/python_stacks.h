#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/system/files.h"
#include "observe/profiler/process_tree.h"
#include "observe/profiler/python_layout.h"
#include "protocol/trace.h"

namespace peakgate {

// The program or library that holds a CPython. Addresses are as in that file.
struct PythonInterpreter {
  fs::path file;
  int minor = 0;  // of its version
  std::uint64_t first_page = 0;
  std::uint64_t runtime = 0;
  std::uint64_t code_type = 0;
};

std::optional<PythonInterpreter> PythonInterpreterIn(const fs::path& file);

// Reads the Python stacks of another process from its memory. That needs nothing in the process and
// cannot harm it, whereas a signal handler can meet a frame that is half made.
class PythonStacks {
 public:
  PythonStacks(pid_t process, PythonInterpreter interpreter);

  const fs::path& interpreter_file() const { return interpreter_.file; }
  // The innermost first, up to peakgate's own Python code. A thread that runs no Python, such as a
  // BLAS's, is taken to work for the main thread. Empty where nothing could be read.
  std::vector<PythonFrame> FramesOf(const Thread& thread);

 private:
  struct Code {
    std::string file;
    std::string name;
    std::string lines;
    int first_line = 0;
  };

  std::string Read(std::uint64_t address, std::uint64_t size) const;
  std::uint64_t WordAt(std::uint64_t address) const;
  std::string StringAt(std::uint64_t address) const;
  std::uint64_t InnermostFrameOf(pid_t thread) const;
  const Code* CodeAt(std::uint64_t address);
  std::int64_t InstructionOf(std::string_view frame, std::uint64_t code) const;

  pid_t process_;
  PythonInterpreter interpreter_;
  std::uint64_t bias_ = 0;
  std::optional<PythonLayout> layout_;
  // By the addresses of its parts too, since that of a freed object is soon used again.
  std::map<std::array<std::uint64_t, 5>, Code> codes_;
};

}  // namespace peakgate
