#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "machine/gpu/occupancy.h"
#include "peakgate/gpu.h"

// What a compiler made of a GPU kernel.
namespace peakgate {

// In the units of the compiler's own report: bytes for nvcc, registers for hipcc.
struct Spills {
  int stored_bytes = 0;
  int loaded_bytes = 0;
  int vector_registers = 0;
  int scalar_registers = 0;

  // For telling more from less. A vector register has room for 64 scalar ones.
  std::int64_t Weight() const {
    return std::int64_t{64} * vector_registers + scalar_registers + stored_bytes + loaded_bytes;
  }
  auto operator<=>(const Spills&) const = default;
};

struct Kernel {
  enum class Form {
    kNative,
    kPtx,       // it has no figures until the driver compiles it
    kFunction,  // a device function that is not yet linked to its callers
  };

  std::string symbol;
  Vendor vendor = Vendor::kNvidia;
  std::string target;  // "sm_90a", "compute_80", "gfx90a:xnack-"
  Form form = Form::kNative;
  KernelNeeds needs;
  int stack_bytes = 0;             // of a thread, with its spills
  int library_stack_bytes = 0;     // the part that the toolkit's sin, cos and printf may take
  int array_loads = 0;             // instructions that read the stack, but for refills; 0 for AMD
  std::optional<Spills> spills;    // unset where the binary does not tell them from other stack use
  bool at_register_limit = false;  // that its launch bounds or the compiler's flags set
  int block_threads = 0;           // that its launch bounds give; 0 without any
  bool for_debugging = false;      // nvcc -G
  std::uint64_t code_bytes = 0;
  std::string code_hash;

  bool operator==(const Kernel&) const = default;
};

// All that a file holds.
struct KernelList {
  std::vector<Kernel> kernels;
  std::set<std::string> compilers;   // "CUDA 13.0"
  bool has_unfinished_code = false;  // that gets its figures only when it is linked or loaded
};

std::string ArchitectureOf(const Kernel& kernel);  // "sm_90", "gfx90a"

// At that block size or, for 0, at the best one. Nothing where it is not known.
std::optional<double> OccupancyOf(const Kernel& kernel, int block_threads);

// "368 bytes stored, 392 loaded", "12 registers", "none"
std::string Describe(const Spills& spills);

}  // namespace peakgate
