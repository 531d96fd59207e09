#pragma once

#include <map>
#include <string>
#include <vector>

#include "diagnosis/kernels/kernel.h"

// Which kernel of one build is which of another. The results point into the lists.
namespace peakgate {

// Only an overloaded kernel has its parameters in its name.
std::map<std::string, std::vector<const Kernel*>> KernelsByName(const KernelList& list);

struct NamedKernel {
  const Kernel* code = nullptr;
  std::string name;
};

// What became of a kernel on one architecture.
struct KernelPair {
  enum class Fate {
    kChanged,      // it is the same kernel, perhaps with other parameters or other tuning
    kReplaced,     // by another instance of its template, or by one that differs in its name
    kNewInstance,  // of an old template; `before` is one with other tuning, if there is any
    // Only `after`.
    kNew,
    kNewTarget,
    // Only `before`.
    kGone,
    kLostTarget,
  };

  Fate fate = Fate::kChanged;
  NamedKernel before;
  NamedKernel after;
};

// Without those that are unchanged. Where it is in doubt, the pairs show the least harm.
std::vector<KernelPair> PairKernels(const KernelList& before, const KernelList& after);

}  // namespace peakgate
