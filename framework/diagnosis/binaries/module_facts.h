#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/system/files.h"
#include "elf/loader.h"
#include "peakgate/gpu.h"

// What was compiled into one ELF file, a program or a library.
namespace peakgate {

// Of x86-64. kSse stands for all from SSE2 to SSE4.2, and kAvx2 includes FMA.
enum class VectorIsa { kNone, kSse, kAvx, kAvx2, kAvx512 };

const char* NameOf(VectorIsa isa);  // "SSE2", "AVX-512"

// How much a function's loops would gain from wider vectors.
enum class LoopWork {
  kNone,
  kLight,  // some floating-point arithmetic, as in a checksum or in set-up
  kHeavy,  // floating-point multiplies and adds, or packed arithmetic, with no call in between
};

// Read from one function's instructions.
struct FunctionFacts {
  std::string name;  // demangled, or the address
  int instructions = 0;
  bool unoptimized = false;  // it keeps its variables on the stack
  bool has_frame = false;    // as every unoptimised function has
  bool has_loop = false;
  LoopWork work = LoopWork::kNone;
  VectorIsa isa = VectorIsa::kNone;
  double time_share = 0;  // of a traced workload
};

struct FunctionGroup {
  int count = 0;
  std::vector<std::string> examples;  // the first few
  bool has_telling_names = false;     // they are the user's names, not the standard library's
};

// The functions of the code under test: not peakgate's own, GoogleTest's or the C runtime's.
struct CodeFacts {
  int functions = 0;     // those that were decoded and are long enough to judge
  bool complete = true;  // false for a sample of a huge file, or where the C library is mixed in
  FunctionGroup unoptimized;
  FunctionGroup unoptimized_loops;
  // One of those does arithmetic, or lies beside another unoptimised function, as in a whole unit.
  bool has_unoptimized_work = false;
  FunctionGroup narrow_loops;        // LoopWork::kHeavy in SSE alone
  FunctionGroup wide_loops;          // the same in AVX or wider
  VectorIsa isa = VectorIsa::kNone;  // the widest
};

// The translation units that were compiled for the same targets.
struct GpuCode {
  Vendor vendor = Vendor::kNvidia;
  std::set<std::string> targets;  // "sm_75", "sm_90a", "compute_80" for PTX, "gfx90a:xnack-"
  int units = 1;
};

struct BlasFacts {
  enum class Kind { kOpenBlas, kReference, kOther };

  Kind kind = Kind::kOther;
  std::string name;    // "OpenBLAS 0.3.21", "the reference BLAS", "MKL"
  std::string kernel;  // OpenBLAS's choice on this CPU; empty when it could not be asked
  bool picks_kernel_at_run_time = false;
  bool has_own_threads = false;  // apart from OpenMP's
};

enum class Origin {
  kOwn,         // the project's, or the file that was asked about
  kThirdParty,  // a dependency that the user installed
  kSystem,      // the distribution's, or a compiler's or vendor's runtime
};

struct ModuleFacts {
  fs::path path;  // as it is loaded; its file name is the one to show
  Origin origin = Origin::kOwn;
  bool is_program = false;
  bool holds_peakgate = false;
  bool is_of_conda = false;               // known for a BLAS
  std::string compiler;                   // "GCC 12.2.0"
  std::string flags;                      // from debug information, where the compiler notes them
  std::set<std::string> instrumentation;  // "AddressSanitizer", "coverage"
  CodeFacts code;                         // empty for a system library
  std::vector<GpuCode> gpu_code;
  bool gpu_code_is_for_debugging = false;  // nvcc -G
  std::optional<BlasFacts> blas;           // when it defines the BLAS
  std::string openmp_runtime;              // "GNU", "LLVM or Intel", when it is or holds one
  std::optional<Vendor> gpu_runtime;       // that it calls, holds or is
  int cuda_major = 0;                      // of the toolkit that it comes from; 0 when unknown
  std::string cudnn_version;               // "9.1.0" or "9", when it is cuDNN or one of its parts

  // Set for a traced workload.
  double time_share = 0;
  std::vector<FunctionFacts> hot_functions;

  std::vector<std::string> notes;  // what could not be read, in sentences
  std::string damage;              // the Error of a library that could not be read at all
};

}  // namespace peakgate
