#include "elf/loaded_code.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

void AddBuildIds(std::string_view file, const Elf64_Phdr& notes, std::vector<ByteRange>& ranges) {
  const std::uint64_t step = notes.p_align == 8 ? 8 : 4;
  const auto aligned = [step](std::uint64_t size) { return (size + step - 1) / step * step; };
  for (std::uint64_t at = 0; at < notes.p_filesz;) {
    const std::uint64_t start = notes.p_offset + at;
    const auto note = ValueAt<Elf64_Nhdr>(file, start);
    if (!note) return;
    const std::uint64_t head = aligned(sizeof *note + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && TextAt(file, start + sizeof *note) == "GNU") {
      ranges.push_back({start + head, start + head + note->n_descsz});
    }
    at += head + aligned(note->n_descsz);
  }
}

// Loaded, but without effect: the build id, and the header's way to the sections. In order.
std::vector<ByteRange> IdleBytesOf(const ElfFile& file) {
  std::vector<ByteRange> ranges = {{offsetof(Elf64_Ehdr, e_shoff), offsetof(Elf64_Ehdr, e_flags)},
                                   {offsetof(Elf64_Ehdr, e_shentsize), sizeof(Elf64_Ehdr)}};
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type == PT_NOTE) AddBuildIds(file.bytes(), segment, ranges);
  }
  return ranges;
}

}  // namespace

std::string HashLoadedCode(const fs::path& path) {
  const std::optional<ElfFile> file = ElfFile::TryOpen(path);
  if (!file) return HashFile(path);
  const std::vector<ByteRange> idle = IdleBytesOf(*file);
  std::string hashes;
  for (const Elf64_Phdr& segment : file->segments()) {
    hashes += fmt::format("{} {} {} {} {} ", segment.p_type, segment.p_flags, segment.p_vaddr,
                          segment.p_memsz, segment.p_align);
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    const std::uint64_t end = segment.p_offset + segment.p_filesz;
    std::uint64_t start = segment.p_offset;
    for (const ByteRange& range : idle) {
      if (range.start < start || range.end > end) continue;
      hashes += HashText(file->bytes().substr(start, range.start - start));
      start = range.end;
    }
    hashes += HashText(file->bytes().substr(start, end - start));
  }
  return HashText(hashes);
}

}  // namespace peakgate
