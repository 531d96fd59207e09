#include "elf/elf_file.h"

#include <fcntl.h>
#include <libelf.h>
#include <sys/stat.h>

#include <cerrno>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

#if defined(__aarch64__)
constexpr Elf64_Half kThisElfMachine = EM_AARCH64;
#else
constexpr Elf64_Half kThisElfMachine = EM_X86_64;
#endif

constexpr std::string_view kElfMagic = ELFMAG;

std::string ElfMachineName(int machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_AARCH64:
      return "aarch64";
    case EM_386:
      return "x86";
    case EM_ARM:
      return "Arm";
    case EM_PPC64:
      return "POWER";
    case EM_RISCV:
      return "RISC-V";
    case EM_S390:
      return "IBM Z";
    case EM_CUDA:
      return "an NVIDIA GPU";
    case EM_AMDGPU:
      return "an AMD GPU";
    default:
      return fmt::format("machine type {}", machine);
  }
}

std::string_view KindOfOtherFile(std::string_view start) {
  if (start.empty()) return "is empty";
  if (start.starts_with("#!")) return "is a script; name the program that it starts";
  if (start.starts_with("!<arch>")) return "is a static library; name a program that links it";
  if (start.starts_with("MZ")) return "is a Windows program, not an ELF file";
  if (start.starts_with("\xCF\xFA\xED\xFE")) return "is a macOS program, not an ELF file";
  return "is not an ELF program or library";
}

std::string ReadElfStart(const Descriptor& file) {
  std::string start(sizeof(Elf64_Ehdr), '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(file.get(), start.data(), start.size(), 0));
  start.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return start;
}

// Empty for this machine's kind.
std::string ForeignKind(const Elf64_Ehdr& header) {
  const bool swapped = header.e_ident[EI_DATA] == ELFDATA2MSB;
  const bool narrow = header.e_ident[EI_CLASS] == ELFCLASS32;
  if (!swapped && !narrow && header.e_machine == kThisElfMachine) return "";
  return fmt::format(
      "{}{}{}", narrow ? "32-bit " : "", swapped ? "big-endian " : "",
      ElfMachineName(swapped ? __builtin_bswap16(header.e_machine) : header.e_machine));
}

// Without O_NONBLOCK, a named pipe in the file's place would hang the open.
Descriptor OpenElf(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Elf64_Ehdr CheckedElfHeader(const Descriptor& file, const std::string& name) {
  const std::string start = ReadElfStart(file);
  if (!start.starts_with(kElfMagic)) throw Error("{}: {}", name, KindOfOtherFile(start));
  const auto header = ValueAt<Elf64_Ehdr>(start, 0);
  if (!header) throw Error("{}: is truncated within its ELF header; copy or build it again", name);
  if (const std::string kind = ForeignKind(*header); !kind.empty()) {
    throw Error("{}: is built for {}, and this machine is {}; examine it where it runs", name, kind,
                ElfMachineName(kThisElfMachine));
  }
  if (header->e_type != ET_EXEC && header->e_type != ET_DYN) {
    throw Error("{}: is {}; name a linked program or shared library", name,
                header->e_type == ET_REL ? "an object file" : "a core dump or other ELF file");
  }
  return *header;
}

[[noreturn]] void RejectDamagedElf(const fs::path& path, std::string_view part) {
  throw Error("{}: its {} damaged; copy or build it again", Printable(path.native()), part);
}

bool Holds(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

// Real files have some dozens. The limits bound the work on a damaged one.
constexpr std::size_t kMaxElfVersions = 4096;
constexpr std::size_t kMaxElfVersionBytes = 4096;

std::string VersionTextAt(std::string_view texts, std::uint64_t offset) {
  return offset >= texts.size() ? ""
                                : std::string(TextAt(texts.substr(offset, kMaxElfVersionBytes), 0));
}

// Both tables are chains, in which each entry gives the distance to the next.
std::vector<NeededVersion> ReadNeededVersions(std::string_view table, std::string_view texts) {
  std::vector<NeededVersion> versions;
  std::size_t seen = 0;
  for (std::uint64_t at = 0; const auto library = ValueAt<Elf64_Verneed>(table, at);) {
    for (std::uint64_t item = at + library->vn_aux;
         const auto version = ValueAt<Elf64_Vernaux>(table, item);) {
      if (++seen > kMaxElfVersions) return versions;
      if ((version->vna_flags & VER_FLG_WEAK) == 0) {
        versions.push_back(
            {VersionTextAt(texts, library->vn_file), VersionTextAt(texts, version->vna_name)});
      }
      if (version->vna_next == 0) break;
      item += version->vna_next;
    }
    if (library->vn_next == 0) break;
    at += library->vn_next;
  }
  return versions;
}

std::vector<std::string> ReadDefinedVersions(std::string_view table, std::string_view texts) {
  std::vector<std::string> versions;
  for (std::uint64_t at = 0; const auto entry = ValueAt<Elf64_Verdef>(table, at);) {
    if (const auto name = ValueAt<Elf64_Verdaux>(table, at + entry->vd_aux)) {
      versions.push_back(VersionTextAt(texts, name->vda_name));
    }
    if (entry->vd_next == 0 || versions.size() == kMaxElfVersions) break;
    at += entry->vd_next;
  }
  return versions;
}

}  // namespace

std::string_view TextAt(std::string_view bytes, std::uint64_t offset) {
  if (offset >= bytes.size()) return {};
  const char* text = bytes.data() + offset;
  return {text, ::strnlen(text, bytes.size() - offset)};
}

ElfFile::ElfFile() : elf_(nullptr, elf_end) { elf_version(EV_CURRENT); }

ElfFile::ElfFile(const fs::path& path) : ElfFile() {
  file_ = OpenElf(path);
  struct stat status {};
  const bool opened = file_ && ::fstat(file_.get(), &status) == 0;
  const int cause = errno;
  const std::string name = Printable(path.native());
  if (!opened) throw Error("{}: cannot read: {}", name, ErrnoText(cause));
  if (!S_ISREG(status.st_mode)) throw Error("{}: not a regular file", name);
  header_ = CheckedElfHeader(file_, name);

  elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
  std::size_t size = 0;
  const char* bytes = elf_ ? elf_rawfile(elf_.get(), &size) : nullptr;
  if (bytes == nullptr || elf_kind(elf_.get()) != ELF_K_ELF) RejectDamagedElf(path, "header is");
  bytes_ = {bytes, size};
  // libelf takes a table that is cut off for no table.
  RequireRange(path, header_.e_phoff, std::uint64_t{header_.e_phnum} * sizeof(Elf64_Phdr));
  RequireRange(path, header_.e_shoff, std::uint64_t{header_.e_shnum} * sizeof(Elf64_Shdr));
  ReadSegments(path);
  if (!ReadSections()) RejectDamagedElf(path, "section headers are");
  for (const auto& [section, content, header] : sections_) {
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL) {
      RequireRange(path, header.sh_offset, header.sh_size);
    }
  }
}

ElfFile ElfFile::InMemory(std::string_view bytes) {
  // libelf writes to the image only to change its byte order.
  const auto header = ValueAt<Elf64_Ehdr>(bytes, 0);
  if (!header || bytes[EI_CLASS] != ELFCLASS64 || bytes[EI_DATA] != ELFDATA2LSB) {
    throw Error("it is not a whole 64-bit, little-endian ELF file");
  }
  ElfFile file;
  file.bytes_ = bytes;
  file.header_ = *header;
  file.elf_.reset(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
  if (!file.ReadSections() || file.sections_.empty()) {
    throw Error("its section headers are missing or cut off");
  }
  // A cubin's sections of shared memory have a type of their own, and no bytes either.
  for (const ElfSection& section : file.sections_) {
    if (section.header.sh_type == SHT_PROGBITS && section.bytes.size() != section.header.sh_size) {
      throw Error("it is cut off within a section");
    }
  }
  return file;
}

std::optional<ElfFile> ElfFile::TryOpen(const fs::path& path) try {
  return ElfFile(path);
} catch (const Error&) {
  return std::nullopt;
}

bool ElfFile::IsForeign(const fs::path& path) {
  const std::string start = ReadElfStart(OpenElf(path));
  const auto header = ValueAt<Elf64_Ehdr>(start, 0);
  return header && start.starts_with(kElfMagic) && !ForeignKind(*header).empty();
}

void ElfFile::RequireRange(const fs::path& path, std::uint64_t offset, std::uint64_t size) const {
  if (size == 0 || Holds(bytes_, offset, size)) return;
  throw Error(
      "{}: is truncated: it has {} bytes, but refers to {} at offset {}; copy or build it again",
      Printable(path.native()), bytes_.size(), size, offset);
}

void ElfFile::ReadSegments(const fs::path& path) {
  bool loads = false;
  for (std::size_t i = 0; i < header_.e_phnum; ++i) {
    const auto segment = ValueAt<Elf64_Phdr>(bytes_, header_.e_phoff + i * sizeof(Elf64_Phdr));
    if (!segment) break;
    if (segment->p_type == PT_INTERP) {
      interpreter_ = ElfInterpreter{std::string(TextAt(bytes_, segment->p_offset)),
                                    segment->p_offset, segment->p_filesz};
    }
    if (segment->p_type == PT_LOAD || segment->p_type == PT_DYNAMIC) {
      RequireRange(path, segment->p_offset, segment->p_filesz);
    }
    loads |= segment->p_type == PT_LOAD;
    segments_.push_back(*segment);
  }
  if (!loads) RejectDamagedElf(path, "program headers are");
}

bool ElfFile::ReadSections() {
  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(handle(), &count) != 0 || elf_getshdrstrndx(handle(), &names) != 0) {
    return false;
  }
  for (std::size_t i = 0; i < count; ++i) {
    // A copy, since the table need not be aligned.
    const auto header = ValueAt<Elf64_Shdr>(bytes_, header_.e_shoff + i * sizeof(Elf64_Shdr));
    if (!header) return false;
    ElfSection& section = sections_.emplace_back(ElfSection{.header = *header});
    if (header->sh_type != SHT_NOBITS && Holds(bytes_, header->sh_offset, header->sh_size)) {
      section.bytes = bytes_.substr(header->sh_offset, header->sh_size);
    }
  }
  const std::string_view texts = names < count ? sections_[names].bytes : "";
  for (ElfSection& section : sections_) section.name = TextAt(texts, section.header.sh_name);
  return true;
}

const ElfSection* ElfFile::SectionNamed(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name) return &section;
  }
  return nullptr;
}

std::string_view ElfFile::Section(std::string_view name) const {
  const ElfSection* section = SectionNamed(name);
  return section == nullptr ? std::string_view() : section->bytes;
}

std::uint64_t ElfFile::SectionAddress(std::string_view name) const {
  const ElfSection* section = SectionNamed(name);
  return section == nullptr ? 0 : section->header.sh_addr;
}

std::uint64_t ElfFile::DebugBytes() const {
  std::uint64_t total = 0;
  for (const ElfSection& section : sections_) {
    if (section.name.starts_with(".debug_")) total += section.bytes.size();
  }
  return total;
}

std::string_view ElfFile::LoadedAt(std::uint64_t address, bool code_only) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t at = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || address < segment.p_vaddr || at >= segment.p_filesz) continue;
    if ((segment.p_flags & PF_X) != 0 || !code_only) {
      return bytes_.substr(segment.p_offset + at, segment.p_filesz - at);
    }
  }
  return {};
}

std::string_view ElfFile::CodeAt(std::uint64_t address, std::uint64_t size) const {
  return LoadedAt(address, true).substr(0, size);
}

std::vector<ElfSymbolEntry> ElfFile::SymbolTable() const {
  std::vector<ElfSymbolEntry> entries;
  const ElfSection* table = SectionNamed(has_symbol_table() ? ".symtab" : ".dynsym");
  if (table == nullptr || table->header.sh_link >= sections_.size()) return entries;
  entries.reserve(table->bytes.size() / sizeof(Elf64_Sym));
  for (std::size_t at = 0; const auto entry = ValueAt<Elf64_Sym>(table->bytes, at);
       at += sizeof(Elf64_Sym)) {
    entries.push_back({TextAt(sections_[table->header.sh_link].bytes, entry->st_name), *entry});
  }
  return entries;
}

const std::vector<ElfSymbol>& ElfFile::Symbols() const {
  if (symbols_) return *symbols_;
  std::vector<ElfSymbol>& symbols = symbols_.emplace();
  for (const auto& [name, entry] : SymbolTable()) {
    const int type = ELF64_ST_TYPE(entry.st_info);
    const bool defined = entry.st_shndx != SHN_UNDEF;
    // A weak reference only asks whether something is there.
    const bool optional = !defined && ELF64_ST_BIND(entry.st_info) == STB_WEAK;
    if (entry.st_name == 0 || type == STT_FILE || optional) continue;
    symbols.push_back({name.substr(0, name.find('@')), entry.st_value, entry.st_size,
                       type == STT_FUNC, defined, ELF64_ST_BIND(entry.st_info) == STB_GLOBAL});
  }
  return symbols;
}

std::vector<ElfDynamicEntry> ElfFile::DynamicEntries() const {
  std::vector<ElfDynamicEntry> entries;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (std::uint64_t at = 0; at + sizeof(Elf64_Dyn) <= segment.p_filesz;
         at += sizeof(Elf64_Dyn)) {
      const auto entry = ValueAt<Elf64_Dyn>(bytes_, segment.p_offset + at);
      if (!entry || entry->d_tag == DT_NULL) break;
      entries.push_back({*entry, segment.p_offset + at});
    }
  }
  return entries;
}

std::string_view ElfFile::DynamicTable(std::int64_t tag) const {
  for (const auto& [entry, offset] : DynamicEntries()) {
    if (entry.d_tag == tag) return LoadedAt(entry.d_un.d_ptr);
  }
  return {};
}

ElfLinks ElfFile::Links() const {
  const std::string_view texts = DynamicTable(DT_STRTAB);
  ElfLinks links{.needed_versions = ReadNeededVersions(DynamicTable(DT_VERNEED), texts),
                 .defined_versions = ReadDefinedVersions(DynamicTable(DT_VERDEF), texts)};
  for (const auto& [entry, offset] : DynamicEntries()) {
    if (entry.d_tag == DT_NEEDED) links.needed.emplace_back(TextAt(texts, entry.d_un.d_val));
    if (entry.d_tag == DT_SONAME) links.soname = TextAt(texts, entry.d_un.d_val);
    if (entry.d_tag == DT_RPATH) links.rpath = TextAt(texts, entry.d_un.d_val);
    if (entry.d_tag == DT_RUNPATH) links.runpath = TextAt(texts, entry.d_un.d_val);
  }
  return links;
}

}  // namespace peakgate
