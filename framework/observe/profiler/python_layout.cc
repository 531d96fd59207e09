#include "observe/profiler/python_layout.h"

#include <array>

#include "elf/elf_file.h"

namespace peakgate {
namespace {

constexpr std::array kLayoutFields = {
    &PythonLayout::runtime_interpreter, &PythonLayout::interpreter_next,
    &PythonLayout::interpreter_thread,  &PythonLayout::thread_next,
    &PythonLayout::thread_handle,       &PythonLayout::thread_frame,
    &PythonLayout::frame_caller,        &PythonLayout::frame_code,
    &PythonLayout::frame_instruction,   &PythonLayout::code_file,
    &PythonLayout::code_name,           &PythonLayout::code_lines,
    &PythonLayout::code_first_line,     &PythonLayout::code_instructions,
    &PythonLayout::object_type};

// A row for each version, in the order of those fields. From 3.13 on, it says where
// `_Py_DebugOffsets` has each offset.
constexpr int kOldestPython = 8;
constexpr int kFirstSelfDescribingPython = 13;
constexpr std::array<std::array<std::uint16_t, kLayoutFields.size()>, 8> kLayoutRows = {{
    {32, 0, 8, 8, 176, 24, 24, 32, 104, 104, 112, 120, 40, 0, 8},              // 3.8
    {32, 0, 8, 8, 176, 24, 24, 32, 104, 104, 112, 120, 40, 0, 8},              // 3.9
    {32, 0, 8, 8, 176, 24, 24, 32, 96, 104, 112, 120, 40, 0, 8},               // 3.10
    {40, 0, 16, 8, 152, 56, 48, 32, 56, 112, 128, 136, 72, 184, 8},            // 3.11
    {40, 0, 72, 8, 136, 56, 8, 0, 56, 112, 128, 136, 68, 192, 8},              // 3.12
    {40, 64, 72, 168, 192, 184, 232, 240, 248, 280, 296, 304, 312, 344, 360},  // 3.13
    {40, 64, 72, 192, 216, 208, 256, 264, 272, 320, 336, 344, 352, 384, 408},  // 3.14
    {40, 64, 72, 192, 240, 208, 320, 328, 336, 384, 400, 408, 416, 448, 472},  // 3.15
}};

// Up to 3.10: pairs of a step in the bytes and a step in the lines.
int LineFromPairs(int minor, std::string_view table, int line, std::int64_t offset) {
  constexpr int kNoLine = -128;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    offset -= static_cast<std::uint8_t>(table[i]);
    // In 3.10 a pair's line is that of its own bytes, and before it, of those that follow.
    if (offset < 0 && minor < 10) break;
    const int step = static_cast<std::int8_t>(table[i + 1]);  // NOLINT(bugprone-signed-char-misuse)
    if (step != kNoLine || minor < 10) line += step;
    if (offset < 0) break;
  }
  return line;
}

// Six bits a byte, the lowest first; the number's own lowest bit is its sign.
int SignedNumberAt(std::string_view bytes) {
  constexpr std::size_t kMostBytes = 4;
  int number = 0;
  for (std::size_t i = 0; i < std::min(bytes.size(), kMostBytes); ++i) {
    number |= (bytes[i] & 63) << (6 * i);
    if ((bytes[i] & 64) == 0) break;
  }
  return number % 2 == 0 ? number / 2 : -(number / 2);
}

// Only an entry's first byte has the top bit. It holds the entry's form and its instructions.
int LineFromLocations(std::string_view table, int line, std::int64_t offset) {
  for (std::size_t i = 0; i < table.size() && offset >= 0; ++i) {
    const auto head = static_cast<std::uint8_t>(table[i]);
    if (head < 128) continue;
    const int form = (head >> 3) & 15;
    if (form == 11 || form == 12) line += form - 10;
    if (form == 13 || form == 14) line += SignedNumberAt(table.substr(i + 1));
    offset -= std::int64_t{2} * ((head & 7) + 1);
  }
  return line;
}

}  // namespace

std::optional<PythonLayout> LayoutOfPython(int minor, std::string_view runtime) {
  if (minor < kOldestPython || minor - kOldestPython >= std::ssize(kLayoutRows)) return {};
  const bool describes_itself = minor >= kFirstSelfDescribingPython;
  if (describes_itself && !runtime.starts_with("xdebugpy")) return {};
  const auto told = [&](std::uint64_t at) {
    return ValueAt<std::uint64_t>(runtime, at).value_or(0);
  };
  PythonLayout layout{.minor = minor, .is_free_threaded = describes_itself && told(16) != 0};
  const auto& row = kLayoutRows[static_cast<std::size_t>(minor - kOldestPython)];
  for (std::size_t i = 0; i < row.size(); ++i)
    layout.*kLayoutFields[i] = describes_itself ? told(row[i]) : row[i];
  if (layout.is_free_threaded && minor >= 14) {
    layout.frame_copy = told(row[8] + 32);   // four fields after `frame_instruction`
    layout.code_copies = told(row[13] + 8);  // next to `code_instructions`
  }
  if (minor == 11) layout.inner_frame = 8;
  if (minor == 12) layout.inner_frame = 0;
  return layout;
}

int LineOfInstruction(int minor, std::string_view table, int first_line, std::int64_t offset) {
  if (offset < 0) return first_line;
  return minor <= 10 ? LineFromPairs(minor, table, first_line, offset)
                     : LineFromLocations(table, first_line, offset);
}

}  // namespace peakgate
