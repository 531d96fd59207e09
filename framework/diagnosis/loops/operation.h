#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace peakgate {

// What an instruction of x86-64 asks of a core. The cycles are round figures for the cores of the
// last ten years: enough to tell which limit is several times nearer than the others.
struct Operation {
  enum class Flow { kNext, kConditional, kJump, kIndirect, kCall, kReturn };
  enum class Arithmetic { kNone, kFloatAdd, kFloat, kPackedInteger };
  struct Memory {
    int base = -1;  // by DWARF's numbers
    int index = -1;
    int scale = 1;
    std::int64_t offset = 0;  // for a relative address, from the instruction's start
    bool is_relative = false;
    int bytes = 0;
    bool reads = false;
    bool writes = false;
  };

  const char* name = "";
  int length = 0;
  Flow flow = Flow::kNext;
  bool is_indirect_call = false;
  Arithmetic arithmetic = Arithmetic::kNone;
  int vector_bits = 0;  // of packed work; 0 for scalar
  int element_bits = 0;
  bool is_atomic = false;
  double latency = 1;      // without that of a load
  double slow_cycles = 0;  // for which it blocks a unit, if that is several
  // Registers are numbered from 0 to kOperationRegisters, with all the flags as one.
  std::vector<int> inputs;
  std::vector<int> address_inputs;
  std::vector<int> outputs;
  std::optional<Memory> memory;  // of a gather, none
};

inline constexpr int kOperationRegisters = 512;

// Nothing for bytes that are no instruction.
std::optional<Operation> DecodeOperation(std::string_view bytes);

}  // namespace peakgate
