#include "diagnosis/kernels/kernel_changes.h"

#include <map>
#include <tuple>

#include "diagnosis/kernels/kernel_pairs.h"

namespace peakgate {
namespace {

using ChangeKind = KernelChange::Kind;

bool SpillsMore(const Kernel& before, const Kernel& after) {
  if (before.spills && after.spills) return after.spills->Weight() > before.spills->Weight();
  // The stack also holds arrays. But it is spills that grow when the registers have run out.
  const bool has_spills = after.spills ? after.spills->Weight() > 0 : after.at_register_limit;
  return has_spills && after.stack_bytes > before.stack_bytes;
}

// A side without launch bounds is taken to be launched as the other one is.
std::optional<double> OccupancyBeside(const Kernel& kernel, const Kernel& other) {
  return OccupancyOf(kernel, kernel.block_threads > 0 ? kernel.block_threads : other.block_threads);
}

bool LosesOccupancy(const Kernel& before, const Kernel& after) {
  const std::optional<double> was = OccupancyBeside(before, after);
  const std::optional<double> is = OccupancyBeside(after, before);
  return (before.block_threads > 0 || after.block_threads > 0) && was && is && *is < *was;
}

KernelFigures FiguresFor(ChangeKind kind, const Kernel& kernel, const Kernel& other) {
  KernelFigures figures{.registers = kernel.needs.registers, .spills = kernel.spills};
  if (kind == ChangeKind::kChanged || !kernel.spills || !other.spills)
    figures.stack_bytes = kernel.stack_bytes;
  if (kind == ChangeKind::kSpills) return figures;
  figures.shared_bytes = kernel.needs.shared_bytes;
  figures.block_threads = kernel.block_threads;
  figures.occupancy = OccupancyBeside(kernel, other);
  if (kind == ChangeKind::kLostOccupancy) return figures;
  if (kernel.target != other.target) figures.target = kernel.target;
  if (kernel.code_bytes != other.code_bytes) figures.code_bytes = kernel.code_bytes;
  figures.for_debugging = kernel.for_debugging;
  return figures;
}

bool HasNativeCode(const std::vector<const Kernel*>& kernels) {
  return !kernels.empty() && kernels.front()->form != Kernel::Form::kPtx;
}

class KernelComparison {
 public:
  KernelComparison(const KernelList& before, const KernelList& after) {
    for (const Kernel& kernel : before.kernels) was_for_debugging_ |= kernel.for_debugging;
    for (const Kernel& kernel : after.kernels) architectures_.insert(ArchitectureOf(kernel));
    for (const auto& [name, versions] : MatchKernels(before, after)) Compare(name, versions);
  }

  std::vector<KernelChange> Changes() const {
    std::vector<KernelChange> changes;
    changes.reserve(targets_.size());
    for (const auto& [change, targets] : targets_) {
      const auto& [kind, name, before, after] = change;
      changes.push_back({kind, name, before, after, {targets.begin(), targets.end()}});
    }
    return changes;
  }

 private:
  void Add(ChangeKind kind, const std::string& name, const Kernel& kernel,
           const KernelFigures& before = {}, const KernelFigures& after = {}) {
    targets_[{kind, name, before, after}].insert(kernel.target);
  }

  void ComparePair(const std::string& name, const Kernel& before, const Kernel& after,
                   bool has_native_code) {
    if (after.for_debugging && !before.for_debugging)
      return Add(ChangeKind::kBuiltForDebugging, name, after);
    if (after.form == Kernel::Form::kPtx) {
      // The machine code tells more, and PTX also holds line numbers.
      if (!has_native_code) Add(ChangeKind::kOtherPtx, name, after);
      return;
    }
    const ChangeKind kind = SpillsMore(before, after)       ? ChangeKind::kSpills
                            : LosesOccupancy(before, after) ? ChangeKind::kLostOccupancy
                                                            : ChangeKind::kChanged;
    Add(kind, name, after, FiguresFor(kind, before, after), FiguresFor(kind, after, before));
  }

  void NoteMissing(const std::string& name, const Kernel& before, bool is_kept) {
    // Where the whole file lacks the architecture, a new name must not hide that.
    const bool is_lost = before.form == Kernel::Form::kNative &&
                         (is_kept || !architectures_.contains(ArchitectureOf(before)));
    if (is_lost) return Add(ChangeKind::kLostArchitecture, name, before);
    Add(is_kept ? ChangeKind::kLostTarget : ChangeKind::kGone, name, before);
  }

  void NoteAdded(const std::string& name, const Kernel& after, bool is_known) {
    if (after.for_debugging && !was_for_debugging_)
      return Add(ChangeKind::kBuiltForDebugging, name, after);
    KernelFigures figures;
    if (after.spills.value_or(Spills()).Weight() > 0) figures.spills = after.spills;
    Add(is_known ? ChangeKind::kNewTarget : ChangeKind::kNew, name, after, {}, figures);
  }

  void Compare(const std::string& name, const std::map<std::string, KernelVersions>& all) {
    bool is_known = false;
    bool is_kept = false;
    bool has_native_code = false;
    for (const auto& [architecture, versions] : all) {
      is_known |= !versions.before.empty();
      is_kept |= !versions.after.empty();
      has_native_code |= HasNativeCode(versions.after);
    }
    for (const auto& [architecture, versions] : all) {
      if (versions.after.empty()) NoteMissing(name, *versions.before.front(), is_kept);
      if (versions.before.empty()) NoteAdded(name, *versions.after.front(), is_known);
      for (const auto& [before, after] : ChangedPairs(versions)) {
        ComparePair(name, *before, *after, has_native_code);
      }
    }
  }

  bool was_for_debugging_ = false;
  std::set<std::string> architectures_;  // of the new side
  std::map<std::tuple<ChangeKind, std::string, KernelFigures, KernelFigures>, std::set<std::string>>
      targets_;
};

}  // namespace

std::vector<KernelChange> CompareKernels(const KernelList& before, const KernelList& after) {
  return KernelComparison(before, after).Changes();
}

KernelUnknowns UnknownsOf(const KernelList& list) {
  std::set<std::string_view> only_ptx;
  std::set<std::string_view> without_spills;
  std::set<std::string> without_limits;
  for (const Kernel& kernel : list.kernels) {
    if (kernel.form == Kernel::Form::kPtx) only_ptx.insert(kernel.symbol);
  }
  for (const Kernel& kernel : list.kernels) {
    if (kernel.form != Kernel::Form::kNative) continue;
    only_ptx.erase(kernel.symbol);
    if (!kernel.spills) without_spills.insert(kernel.symbol);
    if (!OccupancyOf(kernel, 1)) without_limits.insert(kernel.target);
  }
  return {std::ssize(only_ptx), std::ssize(without_spills), without_limits,
          list.has_unfinished_code};
}

}  // namespace peakgate
