#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

struct Patch {
  std::uint64_t offset = 0;
  std::string bytes;
};

// The edits that make an ELF file heed LD_LIBRARY_PATH: DT_RPATH, which outranks it, becomes
// DT_RUNPATH, and a needed library's path becomes its base name. No code moves. Empty for a file
// that is not a well-formed ELF file of this machine's kind.
std::vector<Patch> LoaderPatches(const fs::path& file);

// Hands over the file's content, with the patches applied, block by block.
void ReadPatched(const fs::path& file, const std::vector<Patch>& patches,
                 const std::function<void(std::string_view)>& on_block);

// Whether `copy` has the content of `file`, with its patches or without.
bool IsCopyOf(const fs::path& copy, const fs::path& file);

}  // namespace peakgate
