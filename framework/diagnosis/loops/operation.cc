#include "diagnosis/loops/operation.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/system/text.h"

namespace peakgate {
namespace {

static_assert(ZYDIS_REGISTER_MAX_VALUE < kOperationRegisters);

using OperandList = std::span<const ZydisDecodedOperand>;

ZydisRegister WholeOf(ZydisRegister part) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  return whole == ZYDIS_REGISTER_NONE ? part : whole;
}

int DwarfNumberOf(ZydisRegister part) {
  constexpr std::array kFirstEight = {0, 2, 1, 3, 7, 6, 4, 5};
  const int number = WholeOf(part) - ZYDIS_REGISTER_RAX;
  if (number < 0 || number > 15) return -1;
  return number < 8 ? kFirstEight.at(number) : number;
}

// Cores keep track of these two by themselves.
bool CarriesData(ZydisRegister part) {
  const ZydisRegister whole = WholeOf(part);
  return part != ZYDIS_REGISTER_NONE && whole != ZYDIS_REGISTER_RSP && part != ZYDIS_REGISTER_RIP &&
         part != ZYDIS_REGISTER_MXCSR;
}

void AddOperands(const ZydisDecodedInstruction& instruction, OperandList operands,
                 Operation& operation) {
  for (const ZydisDecodedOperand& operand : operands) {
    const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && CarriesData(operand.reg.value)) {
      // A conditional move keeps the old value, and so waits for it.
      if (reads || (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0)
        operation.inputs.push_back(WholeOf(operand.reg.value));
      if (writes) operation.outputs.push_back(WholeOf(operand.reg.value));
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const auto& place = operand.mem;
    const bool only_computes = place.type == ZYDIS_MEMOP_TYPE_AGEN;
    for (const ZydisRegister part : {place.base, place.index}) {
      if (CarriesData(part))
        (only_computes ? operation.inputs : operation.address_inputs).push_back(WholeOf(part));
    }
    if (place.type != ZYDIS_MEMOP_TYPE_MEM || operation.memory) continue;
    const bool is_relative = place.base == ZYDIS_REGISTER_RIP;
    operation.memory = {DwarfNumberOf(place.base),
                        DwarfNumberOf(place.index),
                        place.scale,
                        place.disp.value + (is_relative ? instruction.length : 0),
                        is_relative,
                        operand.size / 8,
                        reads,
                        writes};
  }
}

// As in xor eax, eax.
bool OnlyZeroes(std::string_view name, OperandList visible) {
  if (!MatchesFilter(name, "xor*:pxor*:sub:psub?") || visible.size() < 2) return false;
  const ZydisDecodedOperand& a = visible[visible.size() - 2];
  const ZydisDecodedOperand& b = visible.back();
  return a.type == ZYDIS_OPERAND_TYPE_REGISTER && a.type == b.type && a.reg.value == b.reg.value;
}

void SetFlow(const ZydisDecodedInstruction& instruction, Operation& operation) {
  const bool is_direct = instruction.raw.imm[0].is_relative != 0;
  const ZydisInstructionCategory category = instruction.meta.category;
  if (category == ZYDIS_CATEGORY_COND_BR) operation.flow = Operation::Flow::kConditional;
  if (category == ZYDIS_CATEGORY_UNCOND_BR)
    operation.flow = is_direct ? Operation::Flow::kJump : Operation::Flow::kIndirect;
  if (category == ZYDIS_CATEGORY_CALL) operation.flow = Operation::Flow::kCall;
  if (category == ZYDIS_CATEGORY_RET) operation.flow = Operation::Flow::kReturn;
  operation.is_indirect_call = operation.flow == Operation::Flow::kCall && !is_direct;
}

struct Timing {
  const char* names;  // a filter, without the v of AVX
  double latency;
  double slow_cycles;
  Operation::Arithmetic arithmetic = Operation::Arithmetic::kNone;
};

constexpr auto kFloat = Operation::Arithmetic::kFloat;
constexpr auto kAdds = Operation::Arithmetic::kFloatAdd;
constexpr auto kIntegers = Operation::Arithmetic::kPackedInteger;

// The first that matches counts.
constexpr Timing kTimings[] = {
    {"div:idiv", 14, 7},
    {"div?s", 11, 4, kFloat},
    {"div?d:fdiv*", 14, 5, kFloat},
    {"sqrt?s", 14, 5, kFloat},
    {"sqrt?d:fsqrt", 19, 8, kFloat},
    {"fsin*:fcos:fp?tan:fptan:fprem*:fyl2x*:f2xm1:fscale", 80, 60},
    {"gather*:pgather*:scatter*:pscatter*", 25, 10},
    {"mfence:rdtsc*:rdrand:rdseed:cpuid:clflush*:ldmxcsr:fldcw", 30, 30},
    {"add?s:add?d:sub?s:sub?d:hadd*:fadd*:fsub*", 3, 0, kAdds},
    {"min?s:min?d:max?s:max?d", 2, 0, kAdds},
    {"mul?s:mul?d:fmul*:fmadd*:fmsub*:fnmadd*:fnmsub*:rcp*:rsqrt*:dp*", 4, 0, kFloat},
    {"pmul*:pmadd*:pdp*:psad*", 4, 0, kIntegers},
    {"padd*:psub*:pmin*:pmax*:pavg*", 1, 0, kIntegers},
    {"cvt*:round*:rndscale*:pclmul*:aes*", 4, 0},
    {"imul:mul:mulx:crc32:pdep:pext:bs?:perm*:extract*:insert*:movd:pextr*:pmovmsk*:*comis?", 3, 0},
    {"mov*:push:pop:*broadcast*", 0, 0},
};

}  // namespace

std::optional<Operation> DecodeOperation(std::string_view bytes) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all{};
  if (ZYAN_FAILED(
          ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction, all.data())))
    return std::nullopt;
  Operation operation{.name = ZydisMnemonicGetString(instruction.mnemonic),
                      .length = instruction.length};
  std::string_view name = operation.name;
  if (name == "nop" || name.starts_with("prefetch")) return operation;
  if (name.starts_with('v')) name.remove_prefix(1);
  const OperandList visible(all.data(), instruction.operand_count_visible);
  SetFlow(instruction, operation);
  AddOperands(instruction, {all.data(), instruction.operand_count}, operation);
  if (OnlyZeroes(name, visible)) {
    operation.inputs.clear();
    return operation;
  }
  const auto* timing =
      std::find_if(std::begin(kTimings), std::end(kTimings),
                   [&](const Timing& one) { return MatchesFilter(name, one.names); });
  if (timing != std::end(kTimings)) {
    operation.latency = timing->latency;
    operation.slow_cycles = timing->slow_cycles;
    operation.arithmetic = timing->arithmetic;
  }
  operation.is_atomic =
      (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || (name == "xchg" && operation.memory);
  if (operation.is_atomic) operation.latency = operation.slow_cycles = 12;
  for (const ZydisDecodedOperand& operand : visible) {
    if (operand.element_count > 1 && operand.size >= 128)
      operation.vector_bits = std::max<int>(operation.vector_bits, operand.size);
  }
  if (MatchesFilter(name, "*ss:*sd:*sh") && operation.arithmetic != kIntegers)
    operation.vector_bits = 0;
  if (!visible.empty()) operation.element_bits = visible.front().element_size;
  return operation;
}

}  // namespace peakgate
