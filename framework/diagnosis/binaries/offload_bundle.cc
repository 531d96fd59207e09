#include "diagnosis/binaries/offload_bundle.h"

#include <algorithm>

#include "core/system/text.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

// Reads the table of contents. Returns the bundle's size, or nothing for damage.
std::optional<std::uint64_t> ReadBundleTable(std::string_view bundle,
                                             std::vector<BundleImage>& images) {
  struct Entry {
    std::uint64_t offset;
    std::uint64_t bytes;
    std::uint64_t id_bytes;
  };
  constexpr std::uint64_t kMaxIdBytes = 200;
  const auto count = ValueAt<std::uint64_t>(bundle, kBundleMagic.size());
  if (!bundle.starts_with(kBundleMagic) || !count) return std::nullopt;
  std::uint64_t at = kBundleMagic.size() + sizeof(*count);
  std::uint64_t end = 0;
  for (std::uint64_t i = 0; i < *count; ++i) {
    const auto entry = ValueAt<Entry>(bundle, at);
    if (!entry || entry->id_bytes > kMaxIdBytes || entry->bytes > UINT64_MAX - entry->offset) {
      return std::nullopt;
    }
    // "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
    const std::string_view id = bundle.substr(at + sizeof(Entry), entry->id_bytes);
    if (const std::size_t target = id.find("-gfx"); target != std::string_view::npos) {
      images.push_back({Printable(id.substr(target + 1)), entry->offset, entry->bytes});
    }
    if (id.ends_with("amdgcnspirv")) images.push_back({"amdgcnspirv", entry->offset, entry->bytes});
    at += sizeof(Entry) + entry->id_bytes;
    end = std::max(end, entry->offset + entry->bytes);
  }
  return std::max(at, end);
}

std::optional<std::uint64_t> ReadPlainBundle(std::string_view bytes, OffloadBundle& bundle) {
  const std::optional<std::uint64_t> size = ReadBundleTable(bytes, bundle.images);
  if (size) bundle.bytes = {bytes.substr(0, *size), Compression::kNone, *size};
  return size;
}

// After the magic come a version, a method, the whole size (from version 2), the unpacked size and
// a hash. The sizes have eight bytes from version 3.
std::optional<std::uint64_t> ReadPackedBundle(std::string_view bytes, OffloadBundle& bundle) {
  constexpr std::uint64_t kMostTableBytes = 64 << 10;
  const int version = ValueAt<std::uint16_t>(bytes, 4).value_or(0);
  const int method = ValueAt<std::uint16_t>(bytes, 6).value_or(0);
  if (version < 1 || version > 3 || method > 1) return std::nullopt;
  const std::size_t width = version == 3 ? 8 : 4;
  const auto size_at = [&](std::size_t at) -> std::uint64_t {
    return width == 8 ? ValueAt<std::uint64_t>(bytes, at).value_or(0)
                      : ValueAt<std::uint32_t>(bytes, at).value_or(0);
  };
  const std::size_t header = 16 + width * (version == 1 ? 1 : 2);
  const std::uint64_t size =
      version == 1 ? std::min(bytes.find(bytes.substr(0, 8), header), bytes.size()) : size_at(8);
  if (size <= header || size > bytes.size()) return std::nullopt;
  bundle.bytes = {bytes.substr(header, size - header),
                  method == 0 ? Compression::kZlib : Compression::kZstd,
                  size_at(header - 8 - width)};
  const auto unpacked = ReadBundleTable(UnpackStart(bundle.bytes, kMostTableBytes), bundle.images);
  if (!unpacked || *unpacked > bundle.bytes.unpacked_size) return std::nullopt;
  return size;
}

}  // namespace

std::optional<std::vector<OffloadBundle>> ReadOffloadBundles(std::string_view bytes) {
  std::vector<OffloadBundle> bundles;
  while (!(bytes = WithoutPadding(bytes)).empty()) {
    const auto read = bytes.starts_with(kPackedBundleMagic) ? ReadPackedBundle : ReadPlainBundle;
    const std::optional<std::uint64_t> size = read(bytes, bundles.emplace_back());
    if (!size || *size > bytes.size()) return std::nullopt;
    bytes.remove_prefix(*size);
  }
  return bundles;
}

}  // namespace peakgate
