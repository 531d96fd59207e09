#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "core/system/files.h"

struct Elf;

namespace peakgate {

// The value at an offset, or nothing when it does not lie wholly within the bytes.
template <typename T>
std::optional<T> ValueAt(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

// The text up to a zero byte; empty for an offset beyond the bytes.
std::string_view TextAt(std::string_view bytes, std::uint64_t offset);

// Without the zero bytes that the linker puts between the parts of a section.
inline std::string_view WithoutPadding(std::string_view bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

struct ElfSection {
  std::string_view name;
  std::string_view bytes;
  Elf64_Shdr header{};
};

struct ElfSymbolEntry {
  std::string_view name;
  Elf64_Sym entry{};
};

// An entry of the dynamic section.
struct ElfDynamicEntry {
  Elf64_Dyn entry{};
  std::uint64_t offset = 0;  // in the file
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool is_function = false;
  bool is_defined = false;
  bool is_global = false;  // neither local nor weak
};

// A symbol version, such as "GLIBC_2.34", that a file asks of a library.
struct NeededVersion {
  std::string library;
  std::string version;
};

// The loader that a program names.
struct ElfInterpreter {
  std::string path;
  std::uint64_t offset = 0;  // of the path in the file
  std::uint64_t room = 0;    // for the path and its zero byte
};

// What the loader reads.
struct ElfLinks {
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;
  std::string runpath;
  std::vector<NeededVersion> needed_versions;  // without the weak ones
  std::vector<std::string> defined_versions;
};

// A 64-bit ELF file. Views live as long as it does.
class ElfFile {
 public:
  // A program or shared library for this machine. Throws Error, naming the file and the cause, for
  // anything else, and for a truncated one.
  explicit ElfFile(const fs::path& path);
  // The sections of a file for any machine, linked or not, such as a GPU's code. It points into the
  // bytes. Throws Error, with a clause, where they are damaged.
  static ElfFile InMemory(std::string_view bytes);
  // Nothing where the constructor would throw.
  static std::optional<ElfFile> TryOpen(const fs::path& path);
  // Whether it starts like an ELF file for another machine. The loader passes over those.
  static bool IsForeign(const fs::path& path);

  Elf* handle() const { return elf_.get(); }
  std::string_view bytes() const { return bytes_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  bool is_program() const { return header_.e_type == ET_EXEC || interpreter_; }
  const std::optional<ElfInterpreter>& interpreter() const { return interpreter_; }
  bool is_x86() const { return header_.e_machine == EM_X86_64; }
  bool has_symbol_table() const { return SectionNamed(".symtab") != nullptr; }

  // Empty when there is none.
  std::string_view Section(std::string_view name) const;
  std::uint64_t SectionAddress(std::string_view name) const;
  std::uint64_t DebugBytes() const;
  // From an address to the end of its segment. Empty where nothing is loaded from the file.
  std::string_view LoadedAt(std::uint64_t address, bool code_only = false) const;
  // Up to `size` bytes of the machine code at an address. Empty where there is none.
  std::string_view CodeAt(std::uint64_t address, std::uint64_t size) const;
  // The full table or else, in a stripped file, the dynamic one.
  std::vector<ElfSymbolEntry> SymbolTable() const;
  // Those of that table that name code or data.
  const std::vector<ElfSymbol>& Symbols() const;
  std::vector<ElfDynamicEntry> DynamicEntries() const;
  // The table whose address the dynamic section gives under that tag.
  std::string_view DynamicTable(std::int64_t tag) const;
  ElfLinks Links() const;

 private:
  ElfFile();
  void ReadSegments(const fs::path& path);
  // False where their headers are damaged.
  bool ReadSections();
  void RequireRange(const fs::path& path, std::uint64_t offset, std::uint64_t size) const;
  const ElfSection* SectionNamed(std::string_view name) const;

  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
  std::optional<ElfInterpreter> interpreter_;
  mutable std::optional<std::vector<ElfSymbol>> symbols_;
};

}  // namespace peakgate
