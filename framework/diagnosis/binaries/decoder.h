#pragma once

#include <Zydis/Zydis.h>

#include <string_view>

namespace peakgate {

// Calls visit(offset, instruction) for each x86-64 instruction. False when it met bytes that are
// none, and stopped there.
template <typename Visit>
bool ForEachInstruction(std::string_view code, const Visit& visit) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  for (std::size_t offset = 0; offset < code.size(); offset += instruction.length) {
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data() + offset,
                                                  code.size() - offset, &instruction))) {
      return false;
    }
    visit(offset, instruction);
  }
  return true;
}

// Where a relative jump or call leads, counted from the start of the code.
inline std::int64_t BranchTarget(std::size_t offset, const ZydisDecodedInstruction& instruction) {
  return static_cast<std::int64_t>(offset + instruction.length) + instruction.raw.imm[0].value.s;
}

}  // namespace peakgate
