#include "elf/objects.h"

#include <fcntl.h>
#include <libelf.h>

#include <memory>

#include "elf/elf_file.h"

namespace peakgate {
namespace {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

std::optional<std::string> MovableCopy(Elf* object, std::string_view function,
                                       std::uint64_t alignment) {
  if (elf_kind(object) != ELF_K_ELF) return std::nullopt;
  std::size_t size = 0;
  const char* start = elf_rawfile(object, &size);
  std::string bytes(start, size);
  const ElfFile file = ElfFile::InMemory(bytes);
  for (const auto& [name, entry] : file.SymbolTable()) {
    if (name != function || entry.st_shndx == SHN_UNDEF || entry.st_shndx >= file.sections().size())
      continue;
    for (std::size_t i = 0; i <= entry.st_shndx; ++i) {
      Elf64_Shdr header = file.sections()[i].header;
      if ((header.sh_flags & SHF_EXECINSTR) == 0) continue;
      header.sh_addralign = std::min(header.sh_addralign, alignment);
      std::memcpy(&bytes[file.header().e_shoff + i * sizeof header], &header, sizeof header);
    }
    return bytes;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> MovableObjectWith(const fs::path& input, std::string_view function,
                                             std::uint64_t alignment) {
  elf_version(EV_CURRENT);
  const Descriptor file(::open(input.c_str(), O_RDONLY | O_CLOEXEC));
  const ElfHandle whole(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  if (elf_kind(whole.get()) != ELF_K_AR) return MovableCopy(whole.get(), function, alignment);
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(file.get(), next, whole.get()), elf_end);
    if (auto copy = MovableCopy(member.get(), function, alignment)) return copy;
    next = elf_next(member.get());
  }
  return std::nullopt;
}

bool AwaitsOptimisation(const fs::path& object) {
  const std::string bytes = ReadFile(object);
  if (!bytes.starts_with(ELFMAG)) return true;  // LLVM's bitcode
  const ElfFile file = ElfFile::InMemory(bytes);
  return std::any_of(file.sections().begin(), file.sections().end(),
                     [](const ElfSection& one) { return one.name.starts_with(".gnu.lto_"); });
}

}  // namespace peakgate
