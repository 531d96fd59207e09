#include "observe/profiler/python_stacks.h"

#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/strings.h"
#include "core/system/encoding.h"
#include "core/system/paths.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

// What is read may be changing, so no list or length is trusted to end.
constexpr int kMostPythonFrames = 256;
constexpr int kMostPythonThreads = 512;
constexpr std::uint64_t kMostBytesOfAnObject = 1 << 20;

std::uint64_t WordIn(std::string_view bytes, std::uint64_t offset) {
  return ValueAt<std::uint64_t>(bytes, offset).value_or(0);
}

std::uint64_t StartOfMapping(pid_t process, const fs::path& file) {
  for (const std::string& line :
       Split(ReadSmallFile(fmt::format("/proc/{}/maps", process)), '\n')) {
    if (line.ends_with(" " + file.native())) return std::strtoull(line.c_str(), nullptr, 16);
  }
  return 0;
}

// Each C library keeps a thread's id somewhere near the start of its pthread_t.
constexpr std::uint64_t kThreadHandleBytes = 1024;

bool HoldsThreadId(std::string_view handle, pid_t id) {
  for (std::size_t at = 0; at < handle.size(); at += 8) {
    if (ValueAt<pid_t>(handle, at) == id) return true;
  }
  return false;
}

}  // namespace

std::optional<PythonInterpreter> PythonInterpreterIn(const fs::path& file) {
  const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
  if (!elf || elf->Section(".dynstr").find("_PyRuntime") == std::string_view::npos) return {};
  PythonInterpreter interpreter{.file = file};
  for (const ElfSymbol& symbol : elf->Symbols()) {
    if (!symbol.is_defined) continue;
    if (symbol.name == "_PyRuntime") interpreter.runtime = symbol.address;
    if (symbol.name == "PyCode_Type") interpreter.code_type = symbol.address;
    // Before 3.11, the version shows only in the functions that it brought.
    int minor = 0;
    if (symbol.name == "Py_RunMain") minor = 8;
    if (symbol.name == "PyFrame_GetCode") minor = 9;
    if (symbol.name == "Py_NewRef") minor = 10;
    if (symbol.name == "Py_Version")
      minor = ValueAt<std::uint8_t>(elf->LoadedAt(symbol.address), 2).value_or(0);
    interpreter.minor = std::max(interpreter.minor, minor);
  }
  const auto first = std::ranges::find(elf->segments(), Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  if (interpreter.runtime == 0 || interpreter.code_type == 0 || first == elf->segments().end())
    return {};
  interpreter.first_page =
      first->p_vaddr - first->p_vaddr % static_cast<std::uint64_t>(::getpagesize());
  return interpreter;
}

PythonStacks::PythonStacks(pid_t process, PythonInterpreter interpreter)
    : process_(process),
      interpreter_(std::move(interpreter)),
      bias_(StartOfMapping(process, interpreter_.file) - interpreter_.first_page),
      layout_(LayoutOfPython(interpreter_.minor,
                             Read(bias_ + interpreter_.runtime, kPythonRuntimeBytes))) {}

std::string PythonStacks::Read(std::uint64_t address, std::uint64_t size) const {
  std::string bytes(address == 0 ? 0 : std::min(size, kMostBytesOfAnObject), '\0');
  const iovec here{bytes.data(), bytes.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  const ssize_t count = ::process_vm_readv(process_, &here, 1, &there, 1, 0);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::uint64_t PythonStacks::WordAt(std::uint64_t address) const {
  return WordIn(Read(address, 8), 0);
}

// After its head come its length, its hash, its state and, further on, its characters.
std::string PythonStacks::StringAt(std::uint64_t address) const {
  constexpr std::uint64_t kMostCharacters = 4096;
  const std::uint64_t body = address + layout_->object_type + 8;
  const std::string fields = Read(body, 24);
  const std::uint64_t length = WordIn(fields, 0);
  const std::uint64_t state =
      WordIn(fields, 16) >> (layout_->is_free_threaded && layout_->minor >= 14 ? 8 : 2);
  const std::uint64_t width = state & 7;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  if (!is_compact || length > kMostCharacters || width == 0 || width > sizeof(char32_t)) return "";
  const bool has_wide_copy = layout_->minor < 12;
  if (is_ascii) return Read(body + (has_wide_copy ? 32 : 24), length);
  const std::string units = Read(body + (has_wide_copy ? 56 : 40), length * width);
  std::u32string codes(units.size() / width, 0);
  for (std::size_t i = 0; i < codes.size(); ++i) std::memcpy(&codes[i], &units[i * width], width);
  return FromCodePoints(codes);
}

std::uint64_t PythonStacks::InnermostFrameOf(pid_t thread) const {
  const PythonLayout& layout = *layout_;
  int left = kMostPythonThreads;
  for (std::uint64_t interpreter =
           WordAt(bias_ + interpreter_.runtime + layout.runtime_interpreter);
       interpreter != 0 && --left > 0;
       interpreter = WordAt(interpreter + layout.interpreter_next)) {
    for (std::uint64_t state = WordAt(interpreter + layout.interpreter_thread);
         state != 0 && --left > 0; state = WordAt(state + layout.thread_next)) {
      if (!HoldsThreadId(Read(WordAt(state + layout.thread_handle), kThreadHandleBytes), thread))
        continue;
      std::uint64_t frame = WordAt(state + layout.thread_frame);
      if (layout.inner_frame) frame = WordAt(frame + *layout.inner_frame);
      if (frame != 0) return frame;
    }
  }
  return 0;
}

// Null for what is no code, as in the frames that the interpreter puts between C and Python.
const PythonStacks::Code* PythonStacks::CodeAt(std::uint64_t address) {
  const PythonLayout& layout = *layout_;
  const std::string object = Read(address, layout.code_lines + 8);
  if (WordIn(object, layout.object_type) != bias_ + interpreter_.code_type) return nullptr;
  const std::uint64_t file = WordIn(object, layout.code_file);
  const std::uint64_t name = WordIn(object, layout.code_name);
  const std::uint64_t lines = WordIn(object, layout.code_lines);
  const int first_line = ValueAt<int>(object, layout.code_first_line).value_or(0);
  const auto [entry, is_new] =
      codes_.try_emplace({address, file, name, lines, static_cast<std::uint64_t>(first_line)});
  Code& code = entry->second;
  if (is_new) {
    // After the head of a bytes object come its size, its hash and its bytes.
    const std::uint64_t table = lines + layout.object_type + 8;
    code = {StringAt(file), StringAt(name), Read(table + 16, WordAt(table)), first_line};
    std::error_code gone;
    if (!code.file.empty() && !code.file.starts_with('<'))
      code.file =
          PlainPath(fs::read_symlink(fmt::format("/proc/{}/cwd", process_), gone) / code.file);
  }
  return code.file.empty() || code.file == "<shim>" ? nullptr : &code;
}

// In bytes from the start of its function.
std::int64_t PythonStacks::InstructionOf(std::string_view frame, std::uint64_t code) const {
  const PythonLayout& layout = *layout_;
  if (layout.minor <= 10) {
    const std::int64_t index = ValueAt<int>(frame, layout.frame_instruction).value_or(0);
    return layout.minor == 10 ? 2 * index : index;
  }
  std::uint64_t start = code + layout.code_instructions;
  if (layout.code_copies != 0) {
    const std::uint64_t index = ValueAt<std::uint32_t>(frame, layout.frame_copy).value_or(0);
    start = WordAt(WordAt(code + layout.code_copies) + 8 * (1 + index));  // after their count
  }
  const std::uint64_t offset = WordIn(frame, layout.frame_instruction) - start;
  return offset < kMostBytesOfAnObject ? static_cast<std::int64_t>(offset) : -1;
}

std::vector<PythonFrame> PythonStacks::FramesOf(const Thread& thread) {
  if (!layout_) return {};
  const PythonLayout& layout = *layout_;
  std::uint64_t address = InnermostFrameOf(thread.id);
  if (address == 0 && thread.id != process_) address = InnermostFrameOf(process_);
  std::vector<PythonFrame> frames;
  for (int count = 0; address != 0 && count < kMostPythonFrames; ++count) {
    const std::string frame =
        Read(address, std::max(layout.frame_instruction, layout.frame_copy) + 8);
    address = WordIn(frame, layout.frame_caller);
    // From 3.14 on, the lowest bits of a reference are flags.
    const std::uint64_t object = WordIn(frame, layout.frame_code) & ~std::uint64_t{7};
    const Code* code = CodeAt(object);
    if (code == nullptr) continue;
    if (fs::path(code->file).parent_path().filename() == "peakgate_python") break;
    frames.push_back({code->file, code->name,
                      LineOfInstruction(layout.minor, code->lines, code->first_line,
                                        InstructionOf(frame, object))});
  }
  return frames;
}

}  // namespace peakgate
