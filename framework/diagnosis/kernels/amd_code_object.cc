// The figures are the compiler's own, from the metadata that LLVM's AMDGPU guide describes.

#include <algorithm>
#include <map>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "diagnosis/kernels/device_code.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

// The parser is recursive, so damage must not lead it deep.
class DepthCheck final : public nlohmann::json_sax<Json> {
 public:
  // NOLINTBEGIN(readability-identifier-naming)
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }
  bool start_object(std::size_t) override { return ++depth_ < kDeepest; }
  bool start_array(std::size_t) override { return ++depth_ < kDeepest; }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
    return false;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  static constexpr int kDeepest = 32;
  int depth_ = 0;
};

// One for each unit that was linked into it.
std::vector<Json> MetadataOf(const ElfFile& object) {
  constexpr std::uint32_t kMetadataNote = 32;
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  const std::string_view notes = object.Section(".note");
  std::vector<Json> all;
  for (std::uint64_t at = 0; const auto note = ValueAt<Elf64_Nhdr>(notes, at);) {
    const std::uint64_t start = at + sizeof(Elf64_Nhdr) + padded(note->n_namesz);
    at = start + padded(note->n_descsz);
    if (note->n_type != kMetadataNote) continue;
    const std::string_view packed = notes.substr(std::min(start, notes.size()), note->n_descsz);
    if (DepthCheck check; !Json::sax_parse(packed, &check, Json::input_format_t::msgpack)) {
      throw Error("a code object's metadata is damaged");
    }
    all.push_back(Json::from_msgpack(packed));
  }
  if (all.empty()) throw Error("a code object has no metadata of version 3 or later");
  return all;
}

std::map<std::string_view, std::string_view> CodeByName(const ElfFile& object) {
  std::map<std::string_view, std::string_view> functions;
  for (const auto& [name, entry] : object.SymbolTable()) {
    if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx >= object.sections().size()) {
      continue;
    }
    const ElfSection& section = object.sections()[entry.st_shndx];
    const std::uint64_t offset = entry.st_value - section.header.sh_addr;
    if (offset < section.bytes.size())
      functions[name] = section.bytes.substr(offset, entry.st_size);
  }
  return functions;
}

// Printf and assert call the host, with up to 224 bytes of stack under Clang 15.
int LibraryStackBytes(const Json& entry) {
  constexpr int kHostCallBytes = 256;
  for (const Json& argument : entry.value(".args", Json::array())) {
    const std::string kind = argument.value(".value_kind", "");
    if (kind == "hidden_hostcall_buffer" || kind == "hidden_printf_buffer") return kHostCallBytes;
  }
  return 0;
}

Kernel KernelOf(const Json& entry) {
  constexpr int kMostWithoutBounds = 1024;
  const auto figure = [&](const char* key) { return std::clamp(entry.value(key, 0), 0, 1 << 24); };
  const int most_threads = figure(".max_flat_workgroup_size");
  return {
      .symbol = entry.at(".name").get<std::string>(),
      .vendor = Vendor::kAmd,
      .needs = {.registers = figure(".vgpr_count"),
                .scalar_registers = figure(".sgpr_count"),
                .shared_bytes = figure(".group_segment_fixed_size"),
                .warp_threads = figure(".wavefront_size")},
      .stack_bytes = figure(".private_segment_fixed_size"),
      .library_stack_bytes = LibraryStackBytes(entry),
      .spills = Spills{.vector_registers = figure(".vgpr_spill_count"),
                       .scalar_registers = figure(".sgpr_spill_count")},
      .block_threads = most_threads < kMostWithoutBounds || entry.contains(".reqd_workgroup_size")
                           ? most_threads
                           : 0};
}

// "clang 15.0.6", from "Debian clang version 15.0.6 (...)".
void AddCompiler(const ElfFile& object, KernelList& list) {
  constexpr std::string_view kMark = "clang version ";
  const std::string_view comment = object.Section(".comment");
  const std::string_view text = TextAt(comment, comment.find(kMark));
  if (text.empty()) return;
  const std::string_view version = text.substr(kMark.size());
  list.compilers.insert("clang " + Printable(version.substr(0, version.find(' '))));
}

}  // namespace

void ReadAmdCodeObject(const ElfFile& object, std::string target, KernelList& list) try {
  const auto code = CodeByName(object);
  for (const Json& metadata : MetadataOf(object)) {
    if (target.empty()) {
      const std::string triple = metadata.value("amdhsa.target", "");
      target = Printable(triple.substr(std::min(triple.find("gfx"), triple.size())));
    }
    for (const Json& entry : metadata.value("amdhsa.kernels", Json::array())) {
      Kernel& kernel = list.kernels.emplace_back(KernelOf(entry));
      const auto found = code.find(kernel.symbol);
      const std::string_view bytes = found == code.end() ? "" : found->second;
      kernel.target = target.empty() ? "amdgcn" : target;
      kernel.code_bytes = bytes.size();
      kernel.code_hash = HashText(bytes);
    }
  }
  AddCompiler(object, list);
} catch (const Json::exception&) {
  throw Error("a code object's metadata is not as LLVM writes it");
}

}  // namespace peakgate
