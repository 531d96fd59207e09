#include "store/snapshots/elf_segments.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <limits>

#include "core/system/content_hash.h"
#include "core/system/error.h"

namespace peakgate {
namespace {

struct ByteRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

void AddBuildIds(const Descriptor& file, const ElfSegment& notes, std::vector<ByteRange>& ranges) {
  const std::uint64_t step = notes.p_align == 8 ? 8 : 4;
  const auto aligned = [step](std::uint64_t size) { return (size + step - 1) / step * step; };
  for (std::uint64_t at = 0; at < notes.p_filesz;) {
    const std::uint64_t start = notes.p_offset + at;
    const auto note = ValueAt<ElfW(Nhdr)>(file, start);
    if (!note) return;
    const std::uint64_t head = aligned(sizeof *note + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && BytesAt(file, start + sizeof *note, 3) == "GNU") {
      ranges.push_back({start + head, start + head + note->n_descsz});
    }
    at += head + aligned(note->n_descsz);
  }
}

// Loaded, but without effect: the build id, and the header's way to the sections.
std::vector<ByteRange> IdleBytesOf(const Descriptor& file,
                                   const std::vector<ElfSegment>& segments) {
  std::vector<ByteRange> ranges = {{offsetof(ElfHeader, e_shoff), offsetof(ElfHeader, e_flags)},
                                   {offsetof(ElfHeader, e_shentsize), sizeof(ElfHeader)}};
  for (const ElfSegment& segment : segments) {
    if (segment.p_type == PT_NOTE) AddBuildIds(file, segment, ranges);
  }
  return ranges;
}

}  // namespace

Descriptor OpenToRead(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw Error("{}: cannot read: {}", path.string(), ErrnoText(errno));
  return file;
}

std::string BytesAt(const Descriptor& file, std::uint64_t offset, std::size_t size) {
  if (offset > static_cast<std::uint64_t>(std::numeric_limits<off_t>::max())) return {};
  std::string bytes(size, '\0');
  const ssize_t count =
      TEMP_FAILURE_RETRY(::pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)));
  bytes.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return bytes;
}

std::vector<ElfSegment> SegmentsOf(const Descriptor& file) {
  constexpr int kClass = sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32;
  constexpr int kOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  const auto header = ValueAt<ElfHeader>(file, 0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != kClass || header->e_ident[EI_DATA] != kOrder ||
      header->e_phentsize != sizeof(ElfSegment)) {
    return {};
  }
  std::vector<ElfSegment> segments;
  for (std::uint64_t i = 0; i < header->e_phnum; ++i) {
    const auto segment = ValueAt<ElfSegment>(file, header->e_phoff + i * sizeof(ElfSegment));
    if (!segment) return {};
    segments.push_back(*segment);
  }
  return segments;
}

std::string HashLoadedCode(const fs::path& path) {
  constexpr std::uint64_t kBlockBytes = 128 << 10;
  const Descriptor file = OpenToRead(path);
  const std::vector<ElfSegment> segments = SegmentsOf(file);
  if (segments.empty()) return HashFile(path);
  const std::vector<ByteRange> idle = IdleBytesOf(file, segments);
  std::string hashes;
  for (const ElfSegment& segment : segments) {
    hashes += fmt::format("{} {} {} {} {} ", segment.p_type, segment.p_flags, segment.p_vaddr,
                          segment.p_memsz, segment.p_align);
    for (std::uint64_t done = 0; segment.p_type == PT_LOAD && done < segment.p_filesz;
         done += kBlockBytes) {
      const std::uint64_t start = segment.p_offset + done;
      std::string block = BytesAt(file, start, std::min(kBlockBytes, segment.p_filesz - done));
      if (block.empty()) return HashFile(path);  // it is cut short
      for (const ByteRange& range : idle) {
        const std::uint64_t end = std::min(range.end, start + block.size());
        for (std::uint64_t at = std::max(range.start, start); at < end; ++at) block[at - start] = 0;
      }
      hashes += HashText(block);
    }
  }
  return HashText(hashes);
}

}  // namespace peakgate
