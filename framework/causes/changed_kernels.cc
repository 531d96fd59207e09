#include "causes/changed_kernels.h"

#include <algorithm>
#include <map>
#include "causes/side_profile.h"
#include "diagnosis/kernels/kernel_changes.h"
#include "diagnosis/kernels/kernel_files.h"
#include "diagnosis/rules.h"
#include "elf/libraries.h"
#include "machine/gpu/vendor_traits.h"

namespace peakgate {
namespace {

// Of each kernel, the version that the runtime would pick: the latest native one, or else PTX.
KernelList AsRunOn(const GpuAttributes& gpu, KernelList list) {
  const auto rank = [&](const Kernel& kernel) {
    return std::tuple(FitOf(kernel.target, gpu), kernel.target.size(), kernel.target);
  };
  std::erase_if(list.kernels, [&](const Kernel& kernel) {
    return kernel.vendor != gpu.vendor || FitOf(kernel.target, gpu) == TargetFit::kCannotRun;
  });
  std::map<std::string, decltype(rank(Kernel()))> best;
  for (const Kernel& kernel : list.kernels) {
    best[kernel.symbol] = std::max(best[kernel.symbol], rank(kernel));
  }
  std::erase_if(list.kernels,
                [&](const Kernel& kernel) { return rank(kernel) != best[kernel.symbol]; });
  for (Kernel& kernel : list.kernels) {
    if (kernel.form != Kernel::Form::kPtx) kernel.target = gpu.architecture;
  }
  return list;
}

KernelList KernelsOfSide(const Assertion& assertion, const Side& side, const Observation& seen) {
  const Suite suite = SuiteOfSide(assertion.project.suite, side);
  std::vector<fs::path> files = AllOf(seen.libraries);
  std::erase_if(files, [&](const fs::path& file) {
    return !file.is_absolute() || !BelongsToProject(file, suite);
  });
  files.push_back(suite.executable);
  return AsRunOn(assertion.gpu->devices.at(0).attributes, ReadKernels(files));
}

}  // namespace

std::optional<Findings> FindChangedKernels(const Assertion& assertion, const Side& old_side,
                                           const Comparison& comparison) {
  const KernelList before = KernelsOfSide(assertion, old_side, comparison.old_side);
  const KernelList after =
      KernelsOfSide(assertion, assertion.subject->Today(), comparison.new_side);
  if (before.kernels.empty() && after.kernels.empty()) return std::nullopt;
  std::vector<KernelChange> changes = CompareKernels(before, after);
  Findings findings = FindingsOfRegressions(changes);
  std::erase_if(changes, [](const KernelChange& change) { return change.IsRegression(); });
  if (changes.empty()) return findings;
  // Which kernels the workload launches is not known, so these come after a plain regression.
  findings.push_back({.id = FindingId::kKernelChanged,
                      .severity = findings.empty() ? Severity::kSerious : Severity::kNote,
                      .likelihood = likelihood::kLikely,
                      .cause = cause::ChangedKernels{changes}});
  return findings;
}

}  // namespace peakgate
