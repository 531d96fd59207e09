#include "store/snapshots/loader_patches.h"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <optional>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "store/snapshots/elf_segments.h"
#include "store/snapshots/host_libraries.h"

namespace peakgate {
namespace {

using ElfDynamic = ElfW(Dyn);
using ElfVersionNeed = ElfW(Verneed);

constexpr std::uint64_t kMaxElfEntries = 1 << 16;

template <typename T>
Patch PatchOf(std::uint64_t offset, const T& value) {
  return {offset, std::string(reinterpret_cast<const char*>(&value), sizeof(T))};
}

struct DynamicSection {
  std::vector<ElfSegment> segments;
  std::uint64_t offset = 0;
  std::vector<ElfDynamic> entries;
};

DynamicSection DynamicSectionOf(const Descriptor& file) {
  DynamicSection section{.segments = SegmentsOf(file)};
  const auto dynamic = std::find_if(section.segments.begin(), section.segments.end(),
                                    [](const ElfSegment& one) { return one.p_type == PT_DYNAMIC; });
  if (dynamic == section.segments.end()) return {};
  section.offset = dynamic->p_offset;
  const auto count =
      std::min<std::uint64_t>(dynamic->p_filesz / sizeof(ElfDynamic), kMaxElfEntries);
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto entry = ValueAt<ElfDynamic>(file, section.offset + i * sizeof(ElfDynamic));
    if (!entry) return {};
    if (entry->d_tag == DT_NULL) break;
    section.entries.push_back(*entry);
  }
  return section;
}

std::optional<std::uint64_t> ValueOfTag(const DynamicSection& section, std::int64_t tag) {
  for (const ElfDynamic& entry : section.entries) {
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
  return std::nullopt;
}

// Where in the file the table lies whose address the tag gives.
std::optional<std::uint64_t> OffsetOfTag(const DynamicSection& section, std::int64_t tag) {
  const std::optional<std::uint64_t> address = ValueOfTag(section, tag);
  if (!address) return std::nullopt;
  for (const ElfSegment& segment : section.segments) {
    if (segment.p_type == PT_LOAD && *address >= segment.p_vaddr &&
        *address - segment.p_vaddr < segment.p_filesz) {
      return segment.p_offset + (*address - segment.p_vaddr);
    }
  }
  return std::nullopt;
}

// How many characters of the library name at `index` are folders that should go.
std::size_t FolderLength(const Descriptor& file, const DynamicSection& section,
                         std::uint64_t index) {
  const std::optional<std::uint64_t> strings = OffsetOfTag(section, DT_STRTAB);
  const std::uint64_t size = ValueOfTag(section, DT_STRSZ).value_or(0);
  if (!strings || index >= size) return 0;
  std::string name =
      BytesAt(file, *strings + index, std::min<std::uint64_t>(size - index, PATH_MAX));
  const std::size_t end = name.find('\0');
  if (end == std::string::npos) return 0;
  name.resize(end);
  const std::size_t slash = name.rfind('/');
  return slash == std::string::npos || IsHostLibrary(name) ? 0 : slash + 1;
}

// The loader aborts unless each library in the version table is named as in DT_NEEDED.
void PatchVersionNeeds(const Descriptor& file, const DynamicSection& section,
                       std::vector<Patch>& patches) {
  std::optional<std::uint64_t> offset = OffsetOfTag(section, DT_VERNEED);
  for (std::uint64_t i = 0; offset && i < kMaxElfEntries; ++i) {
    auto need = ValueAt<ElfVersionNeed>(file, *offset);
    if (!need) return;
    if (const std::size_t length = FolderLength(file, section, need->vn_file); length > 0) {
      need->vn_file += static_cast<ElfW(Word)>(length);
      patches.push_back(PatchOf(*offset, *need));
    }
    if (need->vn_next == 0) return;
    *offset += need->vn_next;
  }
}

}  // namespace

std::vector<Patch> LoaderPatches(const fs::path& file) {
  const Descriptor input = OpenToRead(file);
  const DynamicSection section = DynamicSectionOf(input);
  const bool has_runpath = ValueOfTag(section, DT_RUNPATH).has_value();
  std::vector<Patch> patches;
  for (std::size_t i = 0; i < section.entries.size(); ++i) {
    ElfDynamic entry = section.entries[i];
    if (entry.d_tag == DT_RPATH && !has_runpath) entry.d_tag = DT_RUNPATH;
    if (entry.d_tag == DT_NEEDED) {
      entry.d_un.d_val += FolderLength(input, section, entry.d_un.d_val);
    }
    if (entry.d_tag != section.entries[i].d_tag ||
        entry.d_un.d_val != section.entries[i].d_un.d_val) {
      patches.push_back(PatchOf(section.offset + i * sizeof(ElfDynamic), entry));
    }
  }
  PatchVersionNeeds(input, section, patches);
  return patches;
}

void ReadPatched(const fs::path& file, const std::vector<Patch>& patches,
                 const std::function<void(std::string_view)>& on_block) {
  const Descriptor input = OpenToRead(file);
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
  const Descriptor other = OpenToRead(copy);
  std::uint64_t offset = 0;
  bool same = true;
  const std::vector<Patch> patches = LoaderPatches(file);
  ReadPatched(file, patches, [&](std::string_view block) {
    same = same && BytesAt(other, offset, block.size()) == block;
    offset += block.size();
  });
  return same || (!patches.empty() && HashFile(copy) == HashFile(file));
}

}  // namespace peakgate
