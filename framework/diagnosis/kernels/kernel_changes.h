#pragma once

#include <string>
#include <vector>

#include "diagnosis/kernels/kernel.h"

// What differs between the kernels of two builds, and which of it is a regression.
namespace peakgate {

// Those of one side that bear on a change. The others are 0, so that targets can share the change.
struct KernelFigures {
  std::string target;
  int registers = 0;
  int stack_bytes = 0;
  std::optional<Spills> spills;
  int shared_bytes = 0;
  int block_threads = 0;
  std::optional<double> occupancy;
  std::uint64_t code_bytes = 0;
  bool for_debugging = false;

  auto operator<=>(const KernelFigures&) const = default;
};

struct KernelChange {
  enum class Kind {
    // These fail the kernel check.
    kBuiltForDebugging,
    kLostArchitecture,
    kSpills,
    kArrayInMemory,
    kLostOccupancy,
    // These are notes.
    kChanged,
    kOtherPtx,
    kLostTarget,
    kGone,
    kNewTarget,
    kNew,
  };

  Kind kind = Kind::kChanged;
  std::string name;
  std::string old_name;          // of the kernel whose place it took; empty if it is the same
  bool is_new_instance = false;  // of a template, so that there are no figures from before
  KernelFigures before;
  KernelFigures after;
  std::vector<std::string> targets;  // for which it holds

  bool IsRegression() const { return kind < Kind::kChanged; }
};

// In the order of Kind.
std::vector<KernelChange> CompareKernels(const KernelList& before, const KernelList& after);

// What the binary does not tell of its kernels.
struct KernelUnknowns {
  std::int64_t only_ptx = 0;                     // kernels
  std::int64_t without_spills = 0;               // kernels with a stack, which may hold some
  std::set<std::string> targets_without_limits;  // on occupancy
  bool has_unfinished_code = false;
};

KernelUnknowns UnknownsOf(const KernelList& list);

}  // namespace peakgate
