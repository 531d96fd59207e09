#include "elf/loader_patches.h"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <optional>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"

namespace peakgate {
namespace {

template <typename T>
Patch PatchOf(std::uint64_t offset, const T& value) {
  return {offset, std::string(reinterpret_cast<const char*>(&value), sizeof(T))};
}

// How many characters of the library name at `index` are folders that should go.
std::size_t FolderLength(std::string_view texts, std::uint64_t index) {
  const std::string_view name = TextAt(texts, index);
  const std::size_t slash = name.rfind('/');
  return slash == std::string::npos || IsHostLibrary(name) ? 0 : slash + 1;
}

// The loader aborts unless each library in the version table is named as in DT_NEEDED.
void PatchVersionNeeds(const ElfFile& file, std::vector<Patch>& patches) {
  const std::string_view table = file.DynamicTable(DT_VERNEED);
  const std::string_view texts = file.DynamicTable(DT_STRTAB);
  for (std::uint64_t at = 0; auto need = ValueAt<Elf64_Verneed>(table, at);) {
    if (const std::size_t length = FolderLength(texts, need->vn_file); length > 0) {
      need->vn_file += static_cast<Elf64_Word>(length);
      const auto start = static_cast<std::uint64_t>(table.data() - file.bytes().data());
      patches.push_back(PatchOf(start + at, *need));
    }
    if (need->vn_next == 0) return;
    at += need->vn_next;
  }
}

}  // namespace

std::vector<Patch> LoaderPatches(const fs::path& file) {
  const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
  std::vector<Patch> patches;
  if (!elf) return patches;
  const bool has_runpath = !elf->Links().runpath.empty();
  const std::string_view texts = elf->DynamicTable(DT_STRTAB);
  for (const auto& [found, offset] : elf->DynamicEntries()) {
    Elf64_Dyn entry = found;
    if (entry.d_tag == DT_RPATH && !has_runpath) entry.d_tag = DT_RUNPATH;
    if (entry.d_tag == DT_NEEDED) entry.d_un.d_val += FolderLength(texts, entry.d_un.d_val);
    if (entry.d_tag != found.d_tag || entry.d_un.d_val != found.d_un.d_val) {
      patches.push_back(PatchOf(offset, entry));
    }
  }
  PatchVersionNeeds(*elf, patches);
  return patches;
}

void ReadPatched(const fs::path& file, const std::vector<Patch>& patches,
                 const std::function<void(std::string_view)>& on_block) {
  const Descriptor input(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!input) throw Error("{}: cannot read: {}", file.string(), ErrnoText(errno));
  std::string block(std::size_t{256} << 10, '\0');
  for (std::uint64_t start = 0;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(input.get(), block.data(), block.size()));
    if (count < 0) throw Error("{}: cannot read: {}", file.string(), ErrnoText(errno));
    if (count == 0) return;
    const std::uint64_t end = start + static_cast<std::uint64_t>(count);
    for (const Patch& patch : patches) {
      const auto last = std::min<std::uint64_t>(end, patch.offset + patch.bytes.size());
      for (std::uint64_t at = std::max(start, patch.offset); at < last; ++at) {
        block[at - start] = patch.bytes[at - patch.offset];
      }
    }
    on_block(std::string_view(block).substr(0, end - start));
    start = end;
  }
}

bool IsCopyOf(const fs::path& copy, const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(copy, error);
  if (error || fs::file_size(file, error) != size) return false;
  if (HashUnlessKnown(copy) == HashUnlessKnown(file)) return true;
  const std::vector<Patch> patches = LoaderPatches(file);
  const std::optional<ElfFile> other = ElfFile::TryOpen(copy);
  if (patches.empty() || !other) return false;
  std::string_view rest = other->bytes();
  ReadPatched(file, patches, [&](std::string_view block) {
    if (rest.starts_with(block)) rest.remove_prefix(block.size());
  });
  return rest.empty();
}

}  // namespace peakgate
