#pragma once

#include "profiling/symbol_file.h"

namespace peakgate {

// See SymbolFile::SourceAt.
std::optional<SourceLine> FindSourceLine(Dwfl_Module* module, std::uint64_t address);

}  // namespace peakgate
