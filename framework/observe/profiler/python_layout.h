#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

// How each version of CPython keeps its threads, frames and line numbers, on 64-bit Linux.
namespace peakgate {

// Offsets in bytes, each in the structure that its name starts with.
struct PythonLayout {
  std::uint64_t runtime_interpreter = 0;
  std::uint64_t interpreter_next = 0;
  std::uint64_t interpreter_thread = 0;
  std::uint64_t thread_next = 0;
  std::uint64_t thread_handle = 0;  // its pthread_t
  std::uint64_t thread_frame = 0;
  std::uint64_t frame_caller = 0;
  std::uint64_t frame_code = 0;
  std::uint64_t frame_instruction = 0;  // an index, and from 3.11 on an address
  std::uint64_t code_file = 0;
  std::uint64_t code_name = 0;
  std::uint64_t code_lines = 0;
  std::uint64_t code_first_line = 0;
  std::uint64_t code_instructions = 0;  // from 3.11 on
  std::uint64_t object_type = 8;        // the last field of every object's head
  // In 3.11 and 3.12, `thread_frame` leads to a structure that has the frame here.
  std::optional<std::uint64_t> inner_frame;
  // Without the GIL, from 3.14 on, each thread runs its own copy of the instructions. Otherwise 0.
  std::uint64_t frame_copy = 0;  // an index
  std::uint64_t code_copies = 0;
  int minor = 0;  // of the version
  bool is_free_threaded = false;
};

inline constexpr std::size_t kPythonRuntimeBytes = 1024;

// `runtime` is the start of the interpreter's `_PyRuntime`, where versions from 3.13 on describe
// themselves. Nothing for a version that is not known.
std::optional<PythonLayout> LayoutOfPython(int minor, std::string_view runtime);

// The line of the instruction that lies so many bytes into a function, from its table of lines.
int LineOfInstruction(int minor, std::string_view table, int first_line, std::int64_t offset);

}  // namespace peakgate
