#include "diagnosis/binaries/code_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "diagnosis/binaries/decoder.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

bool IsPadding(const ZydisDecodedInstruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
}

std::optional<std::string> X86Shape(std::string_view code) {
  std::vector<std::int64_t> starts;
  const bool decoded = ForEachInstruction(code, [&](std::size_t at, const auto& instruction) {
    if (!IsPadding(instruction)) starts.push_back(static_cast<std::int64_t>(at));
  });
  if (!decoded) return std::nullopt;
  std::string shape;
  ForEachInstruction(code, [&](std::size_t at, const ZydisDecodedInstruction& instruction) {
    if (IsPadding(instruction)) return;
    if (instruction.raw.imm[0].is_relative != 0) {
      // By the number of its target, since padding changes the distance and even the encoding.
      const std::int64_t target = BranchTarget(at, instruction);
      const bool inside = target >= 0 && target < std::ssize(code);
      const auto number = std::lower_bound(starts.begin(), starts.end(), target) - starts.begin();
      shape +=
          fmt::format("{} {};", ZydisMnemonicGetString(instruction.mnemonic), inside ? number : -1);
      return;
    }
    std::string bytes(code.substr(at, instruction.length));
    if ((instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
      std::fill_n(bytes.begin() + instruction.raw.disp.offset, instruction.raw.disp.size / 8, '\0');
    }
    shape += bytes;
  });
  return shape;
}

// Every instruction is one word, and few kinds hold an address.
std::string Aarch64Shape(std::string_view code) {
  constexpr std::uint32_t kNop = 0xd503201f;
  std::string shape;
  for (std::size_t at = 0; const auto word = ValueAt<std::uint32_t>(code, at); at += 4) {
    std::uint32_t kept = *word;
    if (kept == kNop) continue;
    if ((kept & 0x7c000000) == 0x14000000) kept &= 0xfc000000;  // b, bl
    if ((kept & 0x1f000000) == 0x10000000) kept &= 0x9f00001f;  // adr, adrp
    shape += fmt::format("{:08x}", kept);
  }
  return shape;
}

}  // namespace

std::optional<std::string> CodeShape(const fs::path& file, std::uint64_t address,
                                     std::uint64_t size) {
  const ElfFile elf(file);
  const std::string_view code = elf.CodeAt(address, size);
  if (code.empty() || code.size() != size) return std::nullopt;
  if (elf.is_x86()) return X86Shape(code);
  return Aarch64Shape(code);
}

}  // namespace peakgate
