#include "diagnosis/binaries/instructions.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include "diagnosis/binaries/decoder.h"

namespace peakgate {
namespace {

using Decoded = ZydisDecodedInstruction;

// What an instruction does, as far as it matters for the gain from wider vectors.
enum Deed : std::uint8_t {
  kFloatAdd,
  kFloatMultiply,
  kPackedFloat,
  kPackedInteger,
  kMakesFloat,  // from an integer, as a loop does that fills an array
  kLoadsVector,
  kCalls,
  kReturns,
  kDeedCount,
};

constexpr unsigned Bit(Deed deed) { return 1U << deed; }

unsigned DeedsOfMnemonic(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  if (name == "call") return Bit(kCalls);
  if (name == "ret") return Bit(kReturns);
  if (starts({"cvtsi2", "cvtusi2", "cvtdq2", "cvtudq2", "cvtqq2", "cvtuqq2"})) {
    return Bit(kMakesFloat);
  }
  // Compilers use these two for a pair of pointers or counters, in code that has no vector work.
  if (name == "paddq" || name == "psubq") return 0;
  if (starts({"padd", "psub", "pmul", "pmadd", "psad", "pmin", "pmax", "pavg", "pdp"})) {
    return Bit(kPackedInteger);
  }
  const bool packed = name.ends_with("ps") || name.ends_with("pd");
  if (!packed && !name.ends_with("ss") && !name.ends_with("sd")) return 0;
  unsigned deeds = 0;
  if (starts({"add", "sub", "min", "max", "fm", "fnm"})) deeds |= Bit(kFloatAdd);
  if (starts({"mul", "div", "sqrt", "fm", "fnm"})) deeds |= Bit(kFloatMultiply);
  return deeds != 0 && packed ? deeds | Bit(kPackedFloat) : deeds;
}

const unsigned* DeedsByMnemonic() {
  static const std::vector<unsigned> table = [] {
    std::vector<unsigned> deeds;
    for (int i = 0; i <= ZYDIS_MNEMONIC_MAX_VALUE; ++i) {
      deeds.push_back(DeedsOfMnemonic(ZydisMnemonicGetString(static_cast<ZydisMnemonic>(i))));
    }
    return deeds;
  }();
  return table.data();
}

VectorIsa IsaOf(const Decoded& instruction) {
  switch (instruction.meta.isa_ext) {
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSSE3:
    case ZYDIS_ISA_EXT_SSE4:
      return VectorIsa::kSse;
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_FMA4:
      return VectorIsa::kAvx;
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
    case ZYDIS_ISA_EXT_FMA:
      return VectorIsa::kAvx2;
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
      return VectorIsa::kAvx512;
    default:
      return VectorIsa::kNone;
  }
}

bool TouchesMemory(const Decoded& instruction) {
  return (instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && instruction.raw.modrm.mod != 3 &&
         instruction.mnemonic != ZYDIS_MNEMONIC_LEA && instruction.mnemonic != ZYDIS_MNEMONIC_NOP;
}

// For an instruction that touches memory: whether it only writes there.
bool IsPlainStore(const Decoded& instruction) {
  const int opcode = instruction.opcode;
  if (instruction.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT) {
    return opcode == 0x88 || opcode == 0x89 || opcode == 0xc6 || opcode == 0xc7;
  }
  return instruction.opcode_map == ZYDIS_OPCODE_MAP_0F &&
         (opcode == 0x11 || opcode == 0x13 || opcode == 0x17 || opcode == 0x29 || opcode == 0x2b ||
          opcode == 0x7f || opcode == 0xd6 || opcode == 0xe7);
}

// Without optimisation, a compiler sets up a frame, keeps every variable in it, and loads one again
// for each use. Optimised code does that only once it has run out of registers, and by then it has
// saved most of the five that a callee must.
class StackHabit {
 public:
  void See(const Decoded& instruction, bool is_vector) {
    ++instructions_;
    const bool legacy = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    const bool high_register = legacy && instruction.raw.rex.B != 0;
    const auto& modrm = instruction.raw.modrm;
    const bool push = instruction.mnemonic == ZYDIS_MNEMONIC_PUSH;
    if (instructions_ <= kPrologue) {
      // mov rbp, rsp
      has_frame_ |= pushed_rbp_ && instruction.opcode == 0x89 && modrm.mod == 3 && modrm.reg == 4 &&
                    modrm.rm == 5;
      pushed_rbp_ = push && instruction.opcode == 0x55 && !high_register;
      if (push && high_register && instruction.opcode >= 0x54) ++saved_;  // r12 to r15
    }
    guarded_ |= (instruction.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0;
    if (!has_frame_ || high_register || !TouchesMemory(instruction)) return;
    const bool from_rbp = modrm.rm == 5 && modrm.mod != 0;
    const bool from_rsp =
        modrm.rm == 4 && instruction.raw.sib.base == 4 && instruction.raw.sib.index == 4;
    if (!from_rbp && !from_rsp) return;
    ++accesses_;
    if (IsPlainStore(instruction)) return;
    ++loads_;
    // Optimised code too must reload floating-point values after each call.
    if (!is_vector) ++integer_loads_;
  }

  int instructions() const { return instructions_; }
  bool has_frame() const { return has_frame_; }

  bool IsUnoptimized() const {
    const int guard = guarded_ ? 1 : 0;  // the stack protector's value is no variable
    return has_frame_ && saved_ <= 1 && accesses_ > loads_ &&
           100 * (accesses_ - 2 * guard) >= 22 * instructions_ &&
           100 * (loads_ - guard) >= 12 * instructions_ &&
           100 * (integer_loads_ - guard) >= 7 * instructions_;
  }

 private:
  static constexpr int kPrologue = 12;

  int instructions_ = 0;
  bool pushed_rbp_ = false;
  bool has_frame_ = false;
  bool guarded_ = false;
  int saved_ = 0;
  int accesses_ = 0;
  int loads_ = 0;
  int integer_loads_ = 0;
};

// `did(deed)` tells whether the loop's body does it. `vector_share` is of its instructions.
template <typename Did>
LoopWork WorkOfLoop(const Did& did, double vector_share) {
  const bool arithmetic = did(kFloatAdd) || did(kFloatMultiply);
  const bool floats =
      (did(kFloatAdd) && did(kFloatMultiply)) || (did(kPackedFloat) && did(kLoadsVector));
  const bool integers = did(kPackedInteger) && did(kLoadsVector);
  const bool dense = (floats && vector_share >= 0.1) || (integers && vector_share >= 0.4);
  if (dense && !did(kCalls) && !did(kMakesFloat)) return LoopWork::kHeavy;
  return arithmetic ? LoopWork::kLight : LoopWork::kNone;
}

}  // namespace

FunctionFacts ReadInstructions(std::string_view code) {
  const unsigned* deeds_by_mnemonic = DeedsByMnemonic();
  FunctionFacts facts;
  StackHabit stack;
  std::array<std::int64_t, kDeedCount> last_done{};
  last_done.fill(-1);
  std::vector<std::int64_t> vector_offsets;
  ForEachInstruction(code, [&](std::size_t offset, const Decoded& instruction) {
    const VectorIsa isa = IsaOf(instruction);
    const bool is_vector = isa != VectorIsa::kNone;
    facts.isa = std::max(facts.isa, isa);
    if (is_vector) vector_offsets.push_back(static_cast<std::int64_t>(offset));
    stack.See(instruction, is_vector);
    unsigned deeds = deeds_by_mnemonic[instruction.mnemonic];
    if (is_vector && TouchesMemory(instruction) && !IsPlainStore(instruction)) {
      deeds |= Bit(kLoadsVector);
    }
    for (; deeds != 0; deeds &= deeds - 1) {
      last_done[__builtin_ctz(deeds)] = static_cast<std::int64_t>(offset);
    }
    if (instruction.raw.imm[0].is_relative == 0 || instruction.mnemonic == ZYDIS_MNEMONIC_CALL) {
      return;
    }
    const std::int64_t start = BranchTarget(offset, instruction);
    if (start < 0 || start > static_cast<std::int64_t>(offset)) return;
    const auto did = [&](Deed deed) { return last_done[deed] >= start; };
    // A rare path that was placed after the return also jumps backwards.
    if (did(kReturns)) return;
    facts.has_loop = true;
    constexpr double kBytesPerInstruction = 4;
    const auto vectors = vector_offsets.end() -
                         std::lower_bound(vector_offsets.begin(), vector_offsets.end(), start);
    const auto bytes = static_cast<std::int64_t>(offset + instruction.length) - start;
    facts.work = std::max(facts.work, WorkOfLoop(did, kBytesPerInstruction * vectors / bytes));
  });
  facts.instructions = stack.instructions();
  facts.unoptimized = stack.IsUnoptimized();
  facts.has_frame = stack.has_frame();
  return facts;
}

}  // namespace peakgate
