#include "client/library_runtimes.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

#include "base/descriptor.h"

namespace peakgate {
namespace {

using GetLastErrorFunction = int (*)();

// Empty where the file ends first.
std::string_view PartOfFile(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  return offset > file.size() || size > file.size() - offset ? "" : file.substr(offset, size);
}

// All zero beyond the table.
template <typename Entry>
Entry EntryOfTable(std::string_view table, std::size_t index) {
  Entry entry{};
  if (index < table.size() / sizeof entry) {
    std::memcpy(&entry, table.data() + index * sizeof entry, sizeof entry);
  }
  return entry;
}

// The function is hidden, so the loader does not know it.
std::optional<Elf64_Sym> FindGetLastErrorSymbol(std::string_view file) {
  constexpr std::string_view kName("cudaGetLastError", sizeof "cudaGetLastError");
  const auto header = EntryOfTable<Elf64_Ehdr>(file, 0);
  const std::string_view sections =
      PartOfFile(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const auto table = EntryOfTable<Elf64_Shdr>(sections, i);
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    const auto strings = EntryOfTable<Elf64_Shdr>(sections, table.sh_link);
    const std::string_view names = PartOfFile(file, strings.sh_offset, strings.sh_size);
    const std::string_view symbols = PartOfFile(file, table.sh_offset, table.sh_size);
    for (std::size_t k = 0; k < symbols.size() / sizeof(Elf64_Sym); ++k) {
      const auto symbol = EntryOfTable<Elf64_Sym>(symbols, k);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          PartOfFile(names, symbol.st_name, kName.size()) == kName) {
        return symbol;
      }
    }
  }
  return std::nullopt;
}

// Null without one. The file may have been replaced since it was loaded, so the code must match.
GetLastErrorFunction GetLastErrorIn(std::string_view file, const dl_phdr_info& library) {
  const std::optional<Elf64_Sym> symbol = FindGetLastErrorSymbol(file);
  for (int i = 0; symbol && i < library.dlpi_phnum; ++i) {
    const Elf64_Phdr& segment = library.dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::string_view code = PartOfFile(PartOfFile(file, segment.p_offset, segment.p_filesz),
                                             symbol->st_value - segment.p_vaddr, symbol->st_size);
    auto* loaded = reinterpret_cast<void*>(library.dlpi_addr + symbol->st_value);
    if (!code.empty() && std::memcmp(loaded, code.data(), code.size()) == 0) {
      return reinterpret_cast<GetLastErrorFunction>(loaded);
    }
  }
  return nullptr;
}

GetLastErrorFunction GetLastErrorOf(const dl_phdr_info& library) {
  const Descriptor file(::open(library.dlpi_name, O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return nullptr;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* bytes = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return nullptr;
  const auto unmap = [size](void* mapped) { ::munmap(mapped, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(bytes, unmap);
  return GetLastErrorIn({static_cast<const char*>(bytes), size}, library);
}

class LibraryRuntimes {
 public:
  // Reads each library once. A workload may load one in any call.
  void Update() {
    ::dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* self) {
          return static_cast<LibraryRuntimes*>(self)->Visit(*library) ? 0 : 1;
        },
        this);
  }

  std::optional<LibraryError> TakeError() const {
    // Answers that correct code gets and handles, as in the back end.
    constexpr int kNotReady = 600;
    constexpr int kPeerAccessAlreadyEnabled = 704;
    std::optional<LibraryError> error;
    for (const auto& [library, get_last_error] : by_library_) {
      const int status = get_last_error == nullptr ? 0 : get_last_error();
      if (status == 0 || status == kNotReady || status == kPeerAccessAlreadyEnabled) continue;
      if (!error) error = {library, status};
    }
    return error;
  }

 private:
  // Returns whether to go on.
  bool Visit(const dl_phdr_info& library) {
    // The program comes first, and has no name. Its own runtime is the back end's.
    if (*library.dlpi_name == '\0') {
      const bool has_unloaded = std::exchange(unloads_, library.dlpi_subs) != library.dlpi_subs;
      if (has_unloaded) by_library_.clear();
      return std::exchange(loads_, library.dlpi_adds) != library.dlpi_adds || has_unloaded;
    }
    const auto [known, is_new] = by_library_.try_emplace(library.dlpi_name);
    if (is_new) known->second = GetLastErrorOf(library);
    return true;
  }

  std::uint64_t loads_ = 0;
  std::uint64_t unloads_ = 0;
  std::map<std::string, GetLastErrorFunction> by_library_;
};

}  // namespace

std::optional<LibraryError> TakeLibraryError() {
  static LibraryRuntimes runtimes;
  runtimes.Update();
  return runtimes.TakeError();
}

}  // namespace peakgate
