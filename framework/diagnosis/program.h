#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/variables.h"
#include "core/settings/suite.h"
#include "core/system/files.h"
#include "diagnosis/facts.h"

// Collects facts about programs and libraries, from their files.
namespace peakgate {

// A function in which a traced workload spends time.
struct HotSpot {
  fs::path file;
  std::uint64_t address = 0;  // anywhere in the function, as the ELF file counts
  double time_share = 0;      // several spots in one function add up
};

// How to learn which kernel OpenBLAS picks, which only its own code can tell.
enum class BlasQuestion {
  kNever,
  kSystemLibraries,  // load it in a child process, if it and all it needs are the system's files
  kAnyLibrary,       // the same, for a program that the user has had peakgate run anyway
};

struct Inspection {
  Suite suite;  // `executable` is the program or library; the rest tells what is the project's own
  Variables variables;  // that it runs with; for the loader's search and the BLAS's choice
  BlasQuestion blas = BlasQuestion::kNever;
  // Nothing without a trace. Empty when all the time goes to code in no file, such as the vDSO.
  std::optional<std::vector<HotSpot>> hot_spots;
  bool all_gpu_code = false;    // also that of vendors' libraries, which can be huge
  std::string own_blas_kernel;  // what the running program said of an OpenBLAS within itself
  fs::path program;             // of a command, the busiest one, where that is known
};

// With the libraries that a process was seen to load. Throws Error when the executable is no ELF
// file for this machine, or is damaged. A library that cannot be read gets its `damage`.
ProgramFacts InspectProgram(const Inspection& inspection, const std::vector<fs::path>& libraries);

// With the libraries that the loader would find.
ProgramFacts InspectProgram(const Inspection& inspection);

// Whether the file is the user's own, and no system's or package's.
bool IsOwnCode(const fs::path& file, const Suite& suite);

// The first BLAS in the library or among those that it links, with nothing of its other code.
std::optional<ModuleFacts> InspectBlasOf(const fs::path& library, const Variables& variables);

// The BLAS that a program on this machine gets by default, if there is one.
ProgramFacts InspectDefaultBlas(const Variables& variables);

}  // namespace peakgate
