#pragma once

#include <cstdint>
#include <map>

#include "diagnosis/binaries/module_facts.h"
#include "elf/elf_file.h"

namespace peakgate {

// Sets the module's `code`, `holds_peakgate`, `compiler` and `flags`, and its `hot_functions` from
// the shares of time by address. Of more than `max_bytes` of code it decodes an even sample.
// Returns the bytes decoded.
std::uint64_t SurveyCode(const ElfFile& file, const std::map<std::uint64_t, double>& time_shares,
                         std::uint64_t max_bytes, ModuleFacts& module);

}  // namespace peakgate
