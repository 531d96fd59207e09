#pragma once

#include <link.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "core/system/files.h"

// An ELF file as the loader sees it.
namespace peakgate {

using ElfHeader = ElfW(Ehdr);
using ElfSegment = ElfW(Phdr);

Descriptor OpenToRead(const fs::path& path);

// Shorter than asked for where the file ends.
std::string BytesAt(const Descriptor& file, std::uint64_t offset, std::size_t size);

template <typename T>
std::optional<T> ValueAt(const Descriptor& file, std::uint64_t offset) {
  const std::string bytes = BytesAt(file, offset, sizeof(T));
  if (bytes.size() != sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

// None for what is no ELF file of this machine's kind.
std::vector<ElfSegment> SegmentsOf(const Descriptor& file);

// A hash of what is loaded, less the build id. So debug information and symbols do not count. For
// any other file, it is the hash of all its bytes.
std::string HashLoadedCode(const fs::path& path);

}  // namespace peakgate
