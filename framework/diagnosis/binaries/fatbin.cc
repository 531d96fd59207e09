#include "diagnosis/binaries/fatbin.h"

#include <fmt/format.h>

#include "elf/elf_file.h"

namespace peakgate {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entry_bytes;
};

// It stays plain when the code after it is compressed.
struct FatbinEntry {
  static constexpr std::uint16_t kPtx = 1;
  static constexpr std::uint16_t kCubin = 2;
  static constexpr std::uint16_t kLinkTimeCode = 8;
  static constexpr std::uint16_t kOtherCubin = 16;
  static constexpr std::uint64_t kForDebugging = 0x2;
  static constexpr std::uint64_t kLz4 = 0x2000;
  static constexpr std::uint64_t kZstd = 0x8000;
  static constexpr std::uint64_t kThisArchitectureOnly = 0x100000;
  static constexpr std::uint64_t kThisFamilyOnly = 0x200000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t code_bytes;
  std::uint32_t packed_bytes;
  std::uint32_t options_offset;
  std::uint16_t minor;  // of the PTX language
  std::uint16_t major;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_bytes;
};

PackedBytes CodeOfEntry(const FatbinEntry& entry, std::string_view code) {
  const bool lz4 = (entry.flags & FatbinEntry::kLz4) != 0;
  if (!lz4 && (entry.flags & FatbinEntry::kZstd) == 0) {
    return {code, Compression::kNone, code.size()};
  }
  return {code.substr(0, entry.packed_bytes), lz4 ? Compression::kLz4 : Compression::kZstd,
          entry.unpacked_bytes};
}

std::optional<FatbinImage> ImageOfEntry(const FatbinEntry& entry, std::string_view code) {
  FatbinImage image{.code = CodeOfEntry(entry, code),
                    .for_debugging = (entry.flags & FatbinEntry::kForDebugging) != 0};
  const char* prefix = "sm";
  if (entry.kind == FatbinEntry::kPtx) {
    image.kind = FatbinImage::Kind::kPtx;
    image.ptx_major = entry.major;
    prefix = "compute";
  } else if (entry.kind == FatbinEntry::kLinkTimeCode) {
    image.kind = FatbinImage::Kind::kLinkTimeCode;
    prefix = "lto";
  } else if (entry.kind != FatbinEntry::kCubin && entry.kind != FatbinEntry::kOtherCubin) {
    return std::nullopt;
  }
  const char* suffix = (entry.flags & FatbinEntry::kThisArchitectureOnly) != 0 ? "a"
                       : (entry.flags & FatbinEntry::kThisFamilyOnly) != 0     ? "f"
                                                                               : "";
  image.target = fmt::format("{}_{}{}", prefix, entry.architecture, suffix);
  return image;
}

// False for damage.
bool ReadFatbinEntries(std::string_view entries, Fatbin& fatbin) {
  while (!entries.empty()) {
    const auto entry = ValueAt<FatbinEntry>(entries, 0);
    if (!entry || entry->header_bytes < sizeof(FatbinEntry) ||
        entry->header_bytes > entries.size() ||
        entry->code_bytes > entries.size() - entry->header_bytes) {
      return false;
    }
    const auto image = ImageOfEntry(*entry, entries.substr(entry->header_bytes, entry->code_bytes));
    if (image) fatbin.push_back(*image);
    entries.remove_prefix(entry->header_bytes + entry->code_bytes);
  }
  return true;
}

}  // namespace

std::optional<std::vector<Fatbin>> ReadFatbins(std::string_view bytes) {
  std::vector<Fatbin> fatbins;
  while (!(bytes = WithoutPadding(bytes)).empty()) {
    const auto header = ValueAt<FatbinHeader>(bytes, 0);
    if (!header || !bytes.starts_with(kFatbinMagic) ||
        header->header_bytes < sizeof(FatbinHeader) || header->header_bytes > bytes.size() ||
        header->entry_bytes > bytes.size() - header->header_bytes ||
        !ReadFatbinEntries(bytes.substr(header->header_bytes, header->entry_bytes),
                           fatbins.emplace_back())) {
      return std::nullopt;
    }
    bytes.remove_prefix(header->header_bytes + header->entry_bytes);
  }
  return fatbins;
}

}  // namespace peakgate
