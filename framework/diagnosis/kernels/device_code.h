#pragma once

#include <string>
#include <string_view>

#include "diagnosis/kernels/kernel.h"
#include "elf/elf_file.h"

// Each adds the kernels of one compiled unit, and throws Error, with a clause, for damage. An empty
// `target` is taken from the code itself.
namespace peakgate {

void ReadCubin(const ElfFile& cubin, const std::string& target, KernelList& list);
void ReadPtx(std::string_view text, std::string target, KernelList& list);
void ReadAmdCodeObject(const ElfFile& object, std::string target, KernelList& list);

}  // namespace peakgate
